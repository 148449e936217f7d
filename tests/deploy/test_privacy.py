"""The commands attempt no outside connection, though the user has set no variable."""

import shutil
import sys
from pathlib import Path

import pytest
from offline import Offline

from retina_monai.datasets.demo import builtin_photograph

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def user(tmp_path):
    return Offline(tmp_path)


def test_segment(user):
    user.run("python", "-m", "retina_monai", "segment", builtin_photograph(), "-o", "out")
    assert (user.cwd / "out/images/retina.jpg/lesions.png").is_file()
    assert user.attempts() == []


@pytest.mark.slow
def test_make_evaluate(user):
    made = f"{sys.prefix}/.installed"
    make = [shutil.which("make"), "-f", REPOSITORY / "Makefile", f"VENV={sys.prefix}", "-o", made]
    assert "Weights: rtnet" in user.run(*make, "evaluate")
    assert user.attempts() == []


@pytest.mark.slow
def test_the_training_command(user):
    (user.cwd / "bundles").symlink_to(REPOSITORY / "bundles")
    command = "python -m monai.bundle run training --config_file bundles/rtnet/train.json"
    assert "DEMO" in user.run(*command.split())
    assert (user.cwd / "runs/mlflow.db").is_file()
    assert len(list(user.cwd.glob("runs/rtnet/*/models/model.onnx"))) == 1
    assert user.attempts() == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "program",
    [
        "import mlflow; mlflow.MlflowClient('sqlite:///mlflow.db').create_experiment('x')",
        "import openvino",
    ],
    ids=["mlflow", "openvino"],
)
def test_control_a_library_left_to_itself_is_caught(user, program):
    # They report from the background, which a quick exit would cut short.
    user.run("python", "-c", f"{program}; import time; time.sleep(5)")
    assert user.attempts()


def test_control_a_connection_from_a_child_process_is_caught(user):
    connect = "import socket; socket.socket().connect(('example.invalid', 443))"
    program = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {connect!r}])"
    user.run("python", "-c", program)
    assert user.attempts() == ["example.invalid"]
