import pytest

from relica.testing import boot
from tests.support.mine import mine_server


@pytest.fixture
async def mine(db_location):
    async with boot(mine_server(), frozen=True, db=db_location) as booted:
        yield booted
