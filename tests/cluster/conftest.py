import pytest

from tests.cluster.machines import Machines


@pytest.fixture
async def machines(postgres):
    machines = Machines(postgres.new_database())
    yield machines
    await machines.stop_all()
