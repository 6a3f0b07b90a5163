import itertools

import pytest

pytest.register_assert_rewrite("mongo_support")
from mongo_support import Cluster, ReplicaSet, Server, running  # noqa: E402
from numbered import LARGE, fill  # noqa: E402
from write_support import place  # noqa: E402, F401

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with running(Server(tmp_path_factory.mktemp("standalone"), "--auth")) as server:
        yield server


@pytest.fixture(scope="session")
def replica_set(tmp_path_factory):
    with running(ReplicaSet(tmp_path_factory.mktemp("replica_set"))) as replica_set:
        yield replica_set


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with running(Cluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        yield cluster


@pytest.fixture
def own_server(tmp_path_factory):
    """A standalone server that the test may kill."""
    with running(Server(tmp_path_factory.mktemp("own"), "--auth")) as server:
        yield server


@pytest.fixture
def db_name():
    """A name that no server has a database of."""
    return f"db{next(database_numbers)}"


@pytest.fixture
def db(server, db_name):
    """An empty database of the standalone server."""
    return server.client[db_name]


@pytest.fixture(scope="session")
def large(server):
    """Numbered documents, enough to be read in parts. No test changes them."""
    fill(server.client.fixed.large, LARGE)
    return server.client.fixed.large


@pytest.fixture
def ranges(server):
    version = server.client.server_info()["versionArray"][:3]
    if version < {(7, 0): [7, 0, 26], (8, 0): [8, 0, 14]}.get(tuple(version[:2]), [8, 2, 1]):
        pytest.skip("this server is always read through one cursor")
