import gc

import pytest
from hypothesis import settings

from tests.support.postgres import Cluster
from tests.support.project import project

__all__ = ["project"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHORT_FOLDERS = {"api", "hosted", "lockstep", "matchmaking", "protocol", "rooms", "runtime", "sim"}
STARTERS = {"Cluster", "ServerProcess", "relica", "run_relica", "run_scenario", "subprocess"}
"""A file that imports one of these starts other programs."""

_shared = {}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Only the tests that start no program.")


def is_quick(item):
    starts_programs = STARTERS & vars(item.module).keys() or "postgres" in item.fixturenames
    return not starts_programs and "postgresql" not in item.name


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        items[:] = filter(is_quick, items)
    # Short files go last, so that no core is left alone with a long one at the end.
    items.sort(key=lambda item: item.path.parent.name in SHORT_FOLDERS)


def pytest_collection_finish():
    """As a server does, since the collector would otherwise walk every library again and again."""
    gc.freeze()
    gc.set_threshold(30_000, 2, 100)


@pytest.fixture(scope="session")
def postgres():
    """Shared, so a test that stops PostgreSQL must start a `Cluster` of its own."""
    with Cluster(fsync="off") as cluster:
        _shared["cluster"] = cluster
        yield cluster


@pytest.fixture(autouse=True)
def _drop_databases():
    """At once, since files that have not reached the disk yet are far quicker to delete."""
    cluster = _shared.get("cluster")
    kept = len(cluster.databases) if cluster else 0
    yield
    while (cluster := _shared.get("cluster")) and len(cluster.databases) > kept:
        cluster.drop_newest()


@pytest.fixture(params=["sqlite", "postgresql"])
def db_location(request, tmp_path):
    """A value for `--db` that names a new, empty database."""
    if request.param == "sqlite":
        return str(tmp_path / "relica.db")
    return request.getfixturevalue("postgres").new_database()
