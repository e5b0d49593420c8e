import pytest


@pytest.fixture(scope="session", autouse=True)
def own_list_of_trusted_runs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield
