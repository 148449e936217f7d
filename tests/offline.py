"""Run commands as a new user would, but with the network mocked."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


class Offline:
    """An empty home and working directory, and none of the variables of pytest or CI.

    Libraries that report usage fall silent by themselves when they see those.
    """

    def __init__(self, folder):
        self.home, self.cwd, self.mocks = (folder / name for name in ("home", "cwd", "mocks"))
        for path in (self.home, self.cwd, self.mocks):
            path.mkdir()
        shutil.copy(Path(__file__).with_name("mock_sockets.py"), self.mocks / "sitecustomize.py")
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
            "PYTHONPATH": str(self.mocks),
            **{name: os.environ[name] for name in ("OMP_NUM_THREADS",) if name in os.environ},
        }

    def run(self, *command):
        """The output of a command that must succeed."""
        done = subprocess.run(
            list(map(str, command)), cwd=self.cwd, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    def attempts(self):
        """The hosts that were asked for."""
        log = self.mocks / "attempts.txt"
        return log.read_text().split() if log.exists() else []
