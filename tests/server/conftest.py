import asyncio

import pytest
import uvloop

from relica.testing import boot
from tests.server.game import make_server


def pytest_asyncio_loop_factories(config, item):
    """`relica serve` runs on uvloop, and `relica.testing` on whichever loop a test has."""
    return {"uvloop": uvloop.new_event_loop, "asyncio": asyncio.new_event_loop}


@pytest.fixture
async def booted():
    async with boot(make_server()) as booted:
        yield booted
