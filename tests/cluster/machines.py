from contextlib import AsyncExitStack

from relica.testing import boot
from tests.cluster.game import make_server
from tests.support.inside import cluster_of
from tests.support.waiting import eventually


class Machines:
    """Servers on one database, all in this process, and linked over loopback."""

    def __init__(self, url):
        self.url = url
        self._stacks = {}

    async def start(self, server=None, **settings):
        stack = AsyncExitStack()
        settings = {"db": self.url, "lease_seconds": 3, **settings}
        booted = await stack.enter_async_context(boot(server or make_server(), **settings))
        self._stacks[booted] = stack
        return booted

    async def start_linked(self, count, **settings):
        started = [await self.start(**settings) for _ in range(count)]
        await eventually(lambda: all(len(mesh_of(one).serving()) == count - 1 for one in started))
        return started

    async def stop(self, booted):
        await self._stacks.pop(booted).aclose()

    async def stop_all(self):
        for booted in list(self._stacks):
            await self.stop(booted)


def mesh_of(booted):
    return cluster_of(booted.server).mesh


async def table_on(booted, **options):
    """A room that this very process has."""
    return await booted.server.matchmaker.create_room("table", options)
