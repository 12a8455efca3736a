import pytest

from relica.accounts import service
from relica.testing import boot
from tests.accounts.game import SECRET, make_server


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(service, "POLL_SECONDS", 0.02)


@pytest.fixture
async def booted():
    async with boot(make_server(), secret=SECRET) as booted:
        yield booted


@pytest.fixture
async def on_each_store(db_location):
    async with boot(make_server(), db=db_location, secret=SECRET) as booted:
        yield booted
