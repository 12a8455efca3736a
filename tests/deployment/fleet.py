"""Three hosts behind nginx, their PostgreSQL, and a crowd: set up, watched and checked."""

import asyncio
import os
import ssl
import time
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import aiohttp
from msgspec import json

from load.books import Books
from load.bot import Tally
from load.games import GAMES
from load.meter import Metrics
from load.plan import Plan
from load.preparing import prepare
from load.progress import Progress
from load.swarm import Person, Swarm
from relica.store import StoreUnavailable, open_database
from relica.store.accounts import signing_key
from tests.deployment.hosts import HUB, NETWORK, Host, lay_network
from tests.deployment.nginx import Nginx
from tests.deployment.visitors import Visitor
from tests.support.postgres import Cluster

NEW_KEY = "the key that the upgrade rotates to, 0123456789"

_METRICS_TOKEN = "scraper"
_PATIENCE_SECONDS = 90


class Fleet:
    def __init__(self, hosts, postgres, url, database, session, rooms):
        self.hosts, self.postgres, self.url, self.database = hosts, postgres, url, database
        self.rooms = rooms
        self.visitors = []
        self.tally = Tally()
        self._session = session

    async def gather_crowd(self, url, watched_rooms):
        """A player and a spectator in each of the first rooms."""
        books = Books(self.database)
        players = await books.one_player_a_room(GAMES["hunt"], watched_rooms)
        await books.sign_in(players)
        for person in [*players, *(Person(player.room_id) for player in players)]:
            self.visitors.append(Visitor(Swarm(url, self._session, self.tally), person))

    async def until(self, what, condition):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(StoreUnavailable, aiohttp.ClientError):
                if await condition():
                    return
            await asyncio.sleep(0.1)
        raise AssertionError(f"waited {_PATIENCE_SECONDS} s for {what}")

    async def load_of(self, host):
        """How many rooms it is playing in the present, and how many of those are watched."""
        bearer = {"Authorization": f"Bearer {_METRICS_TOKEN}"}
        async with self._session.get(f"http://{host.address}/metrics", headers=bearer) as reply:
            reply.raise_for_status()
            metrics = Metrics(await reply.text())
        playing = metrics["relica_durable_rooms"] - metrics["relica_catching_up_rooms"]
        return 0 if metrics["relica_database_down"] else playing, metrics["relica_watched_rooms"]

    async def until_all_play_on(self, hosts):
        async def all_play():
            shares = [(await self.load_of(host))[0] for host in hosts]
            sql = "SELECT count(*) FROM rooms WHERE due_ms > $1"
            ((asleep,),) = await self.database.fetch(sql, round(time.time() * 1000))
            return sum(shares) + asleep == self.rooms

        await self.until(f"every room to play or sleep, on {len(hosts)} hosts", all_play)

    async def until_all_are_served(self):
        now = time.monotonic()

        async def served():
            return all(visitor.served_at > now for visitor in self.visitors)

        await self.until("every bot to be answered", served)

    async def until_whole(self):
        await self.until_all_play_on(self.hosts)
        await self.until_all_are_served()

    async def most_watched(self):
        watched = {host: (await self.load_of(host))[1] for host in self.hosts}
        return max(watched, key=watched.get)

    async def column(self, sql):
        return [value for (value,) in await self.database.fetch(sql)]

    async def check_commands(self):
        """Returns how many were acknowledged."""
        journalled = defaultdict(list)
        for room_id, detail in await self.database.fetch(
            "SELECT room_id, detail FROM journal WHERE kind = 'command'"
            " ORDER BY commit_number, position"
        ):
            name, _, payload = json.decode(detail)
            if name == "rejoin":
                journalled[room_id].append(payload["auto"])
        for visitor in self.visitors:
            if visitor.person.token:
                visitor.check_against(journalled[visitor.person.room_id])
        return sum(len(visitor.acknowledged) for visitor in self.visitors)


def _postgres():
    rules = Path("/run/pg_hba.conf")
    rules.write_text(f"host all all 127.0.0.1/32 trust\nhost all all {NETWORK} trust\n")
    # With mmap, a run that is killed leaves nothing in /dev/shm.
    return Cluster(listen_addresses="*", hba_file=rules, dynamic_shared_memory_type="mmap")


@asynccontextmanager
async def three_hosts(logs, rooms, watched_rooms, settings):
    lay_network()
    hosts = [Host(number, logs) for number in (1, 2, 3)]
    async with AsyncExitStack() as stack:
        postgres = stack.enter_context(_postgres())
        url = postgres.new_database().replace("127.0.0.1", HUB)
        await prepare(url, Plan(rooms, fill="seed"), Progress())
        database = await open_database(url)
        stack.push_async_callback(database.close)
        await signing_key(database)

        nginx = stack.enter_context(Nginx([host.address for host in hosts]))
        os.environ["SSL_CERT_FILE"] = str(nginx.certificate)
        connector = aiohttp.TCPConnector(limit=0, ssl=ssl.create_default_context())
        session = await stack.enter_async_context(aiohttp.ClientSession(connector=connector))

        shared = {"db": url, "metrics_token": _METRICS_TOKEN, "trusted_proxies": HUB}
        shared |= {"second_secret": NEW_KEY, **settings}
        await asyncio.gather(*(asyncio.to_thread(host.start, **shared) for host in hosts))
        fleet = Fleet(hosts, postgres, url, database, session, rooms)
        await fleet.until_all_play_on(hosts)
        await fleet.gather_crowd(nginx.url, watched_rooms)
        yield fleet
