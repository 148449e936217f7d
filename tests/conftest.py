import pytest


@pytest.fixture(autouse=True, scope="session")
def private_settings(tmp_path_factory):
    """Keep the tests out of the developer's cache folder and MLflow server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield
