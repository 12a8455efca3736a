import pytest

from relica.testing import boot
from tests.hosted.game import server
from tests.support.hosted import Visitor


@pytest.fixture
async def booted():
    async with boot(server, frozen=True, secret="k" * 64) as running:
        yield running


@pytest.fixture
async def host(booted):
    return await (await Visitor.arrive(booted, "Ada")).host("tally")


@pytest.fixture
def visit(booted, host):
    async def visit(name=None):
        return await (await Visitor.arrive(booted, name)).enter(host.room.room_id)

    return visit


@pytest.fixture
async def player(booted, host, visit):
    """Bo, on slot b of a game that has started."""
    bo = await visit("Bo")
    await bo.ask("claim", "b")
    await bo.ask("ready")
    await host.ask("start")
    await booted.advance(0.1)
    return bo
