import pytest

# Each worker of pytest-xdist would start one of these for itself, at some seconds each.
COSTLY_FIXTURES = ["cluster", "replica_set"]


def costly_fixture_of(item):
    """A test may also name it as a parameter."""
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else []
    names = [*item.fixturenames, *(value for value in parameters if isinstance(value, str))]
    return next((name for name in COSTLY_FIXTURES if name in names), None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """For --dist loadgroup, one worker takes all the tests of a costly fixture, or else of a file. Those go first."""
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            item.add_marker(pytest.mark.xdist_group(costly_fixture_of(item) or item.path.stem))
        items.sort(key=lambda item: costly_fixture_of(item) is None)
