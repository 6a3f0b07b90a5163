import itertools

import pytest

pytest.register_assert_rewrite("mongo_support")
from mongo_support import Server  # noqa: E402

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("standalone"))
    try:
        server.set_up()
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="session")
def replica_set(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replica_set")
    key = folder / "key"
    key.write_text("onlyfortests")
    key.chmod(0o600)
    server = Server(folder, "--replSet", "pigs", "--keyFile", key)
    try:
        server.set_up(is_replica_set=True)
        yield server
    finally:
        server.stop()


@pytest.fixture
def db(server):
    """An empty database of the standalone server."""
    return server.client[f"db{next(database_numbers)}"]
