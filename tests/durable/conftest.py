import pytest

from relica.testing import boot
from tests.support.auditing import audit
from tests.support.mine import mine_server
from tests.support.town import town


@pytest.fixture
async def mine(db_location):
    async with boot(mine_server(), frozen=True, db=db_location) as booted:
        yield booted


@pytest.fixture
async def booted_town(db_location):
    """Its audit must be clean afterwards."""
    async with boot(town(), frozen=True, db=db_location) as booted:
        yield booted
        differences, _, checking = await audit(booted.server, db_location)
        assert (differences, checking.rooms_skipped) == ([], 0)
