import pytest

from numsearch.api import place


@pytest.fixture(scope="session", autouse=True)
def own_list_of_trusted_runs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session", autouse=True)
def one_worker_unless_asked():
    """With more, the order of attempts, and so the winner, depends on the machine's load."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(place, "_DEFAULT_WORKERS_AT_MOST", 1)
        yield
