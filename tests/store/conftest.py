import pytest

from relica.store import open_database
from tests.support.network import pgbouncer_to


@pytest.fixture(scope="session")
def pgbouncer(postgres):
    with pgbouncer_to(postgres.port) as port:
        yield port


@pytest.fixture(params=["sqlite", "postgresql", "pgbouncer"])
def location(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "relica.db")
    postgres = request.getfixturevalue("postgres")
    url = postgres.new_database()
    if request.param == "pgbouncer":
        return url.replace(f":{postgres.port}/", f":{request.getfixturevalue('pgbouncer')}/")
    return url


@pytest.fixture
async def database(location):
    opened = await open_database(location)
    yield opened
    await opened.close()
