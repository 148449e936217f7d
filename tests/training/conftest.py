import pytest


@pytest.fixture(scope="session")
def working_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(autouse=True)
def one_mlflow_store(working_directory, monkeypatch):
    """Making a store takes seconds, so the trainings share a working directory."""
    monkeypatch.chdir(working_directory)


@pytest.fixture
def no_export(monkeypatch):
    """Skip the ONNX export, which takes longer than a tiny training."""
    monkeypatch.setattr("retina_monai.training.workflow.write_bundle", lambda *_: None)
