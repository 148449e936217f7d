"""A clone builds on the right Python with the tested versions, or says what is needed."""

import configparser
import os
import platform
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

REPOSITORY = Path(__file__).parents[1]
VERSION = (REPOSITORY / ".python-version").read_text().strip()
SETUP = configparser.ConfigParser()
SETUP.read(REPOSITORY / "setup.cfg")


def test_every_requirement_is_pinned_to_a_version_that_it_allows():
    lines = (REPOSITORY / "constraints.txt").read_text().splitlines()
    pins = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    lists = [
        SETUP["options"]["install_requires"],
        *SETUP["options.extras_require"].values(),
        (REPOSITORY / "retina_monai/label/requirements.txt").read_text(),
    ]
    for line in "\n".join(lists).splitlines():
        if text := line.partition("#")[0].strip():
            requirement = Requirement(text)
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier, text


@pytest.mark.parametrize("other", ["3.11.7", "3.99.0"])
def test_pip_on_another_python_is_told_which_to_install(monkeypatch, other):
    assert SETUP["options"]["python_requires"] == f"=={VERSION}.*"
    monkeypatch.setattr(platform, "python_version", lambda: other)
    with pytest.raises(SystemExit, match=f"needs Python {VERSION}, but this is {other}. Install"):
        runpy.run_path(REPOSITORY / "setup.py")


@pytest.fixture
def make(tmp_path):
    """Runs make in a copy of the build files, where only stand-ins are called Python."""
    for name in ("Makefile", ".python-version", "setup.cfg", "constraints.txt"):
        shutil.copy(REPOSITORY / name, tmp_path)
    for name in (f"python{VERSION}", "python3", "python"):
        stand_in(tmp_path / "bin" / name, "3.99.0")
    env = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    return lambda target: subprocess.run(
        ["make", target], cwd=tmp_path, env=env, capture_output=True, text=True
    )


def stand_in(path, version):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\n[ "$1" = -V ] && echo Python {version} || echo "$0 $*"\n')
    path.chmod(0o755)


needs_make = pytest.mark.skipif(
    sys.platform == "win32" or not shutil.which("make"), reason="needs make and a POSIX shell"
)


@needs_make
@pytest.mark.parametrize("place", ["bin/python3", f".pyenv/versions/{VERSION}.2/bin/python"])
def test_make_finds_the_python_that_fits(make, tmp_path, place):
    stand_in(tmp_path / place, f"{VERSION}.2")
    assert make(".venv/bin/python").stdout == f"{tmp_path / place} -m venv .venv\n"


@needs_make
def test_make_says_what_to_install(make):
    done = make("demo")
    assert done.returncode and not done.stdout
    assert f"needs Python {VERSION}" in done.stderr


@needs_make
def test_make_installs_nothing_into_an_environment_of_another_python(make, tmp_path):
    stand_in(tmp_path / ".venv/bin/python", "3.11.7")
    (tmp_path / ".venv/pyvenv.cfg").touch()
    done = make("demo")
    assert done.returncode and not done.stdout
    assert "Delete that folder" in done.stderr
