import pytest
from hypothesis import settings

from tests.support.postgres import Cluster

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres():
    """Shared, so a test that stops PostgreSQL must start a `Cluster` of its own."""
    with Cluster(fsync="off") as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgresql"])
def db_location(request, tmp_path):
    """A value for `--db` that names a new, empty database."""
    if request.param == "sqlite":
        return str(tmp_path / "relica.db")
    return request.getfixturevalue("postgres").new_database()
