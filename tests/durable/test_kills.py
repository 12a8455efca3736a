"""`kill -9` at random moments, while heroes fight, drink, shop and come and go."""

import asyncio
import random
from contextlib import suppress

import aiohttp

from relica.games.bundled import bundled_server
from relica.store import inspect_database
from relica.testing import GameClient, ServerError
from tests.support.auditing import assert_clean_audit
from tests.support.hunting import GENEROUS, Hero, edited_content
from tests.support.server import ServerProcess
from tests.support.waiting import eventually

KILLS = 50
HEROES = 12
INTERRUPTED = (aiohttp.ClientError, ConnectionError, ServerError, TimeoutError)


class Bot:
    def __init__(self, hero, seed, potions):
        self.hero = hero
        self.potions = potions
        self.dice = random.Random(seed)
        self.commands_acknowledged = 0
        self.sold = []
        self.xp_seen = 0

    async def play(self, serving):
        while await serving.wait():
            with suppress(*INTERRUPTED):
                await self._visit()
            await asyncio.sleep(0.05)

    async def _visit(self):
        xp = (await self.hero.get())["xp"]
        assert xp >= self.xp_seen, "something paid was taken back"
        self.xp_seen = xp
        room = await self.hero.join()
        try:
            await room.request("rejoin", {"auto": True})
            self.commands_acknowledged += 1
            for item in (await self.hero.get("/items?limit=1"))["items"]:
                await self.hero.post("/sell", {"itemIds": [item["id"]]})
                self.sold.append(item["id"])
            await self.hero.post("/potions", {"potion": self.dice.choice(self.potions)})
            await room.request(self.dice.choice(["potion", "chest", "chest", "leave"]))
        finally:
            await room.drop()


async def test_fifty_kills_lose_nothing_and_pay_nothing_twice(tmp_path, db_location):
    content = edited_content(tmp_path / "content", *GENEROUS)
    flags = ("--db", db_location, "--content", content, "--speed", 20)
    flags += ("--reward-seconds", 0.05, "--checkpoint-seconds", 0.5)
    dice = random.Random(9)
    with ServerProcess(tmp_path, *flags) as server:
        async with GameClient(server.url) as client:
            potions = [potion["id"] for potion in (await client.get("/api/catalog"))["potions"]]
        bots = [await new_bot(server.url, seed, potions) for seed in range(HEROES)]
        serving = asyncio.Event()
        playing = [asyncio.create_task(bot.play(serving)) for bot in bots]

        async def await_more(count, done_by):
            goal = sum(map(done_by, bots)) + count
            await eventually(lambda: sum(map(done_by, bots)) >= goal)

        for kill in range(KILLS):
            serving.set()
            await await_more(dice.randrange(4), lambda bot: bot.commands_acknowledged)
            if kill % 10 == 5:  # A busy machine would otherwise kill every visit before its sale.
                await await_more(1, lambda bot: len(bot.sold))
            await asyncio.sleep(dice.random() * 0.1)
            serving.clear()
            await asyncio.to_thread(server.restart)
        for bot, task in zip(bots, playing, strict=True):
            assert not task.done(), task.exception()
            task.cancel()
            await bot.hero.client.close()
        assert await asyncio.to_thread(server.stop) == 0
        assert "Traceback" not in server.log

    await assert_clean_audit(bundled_server(content), db_location)
    await assert_acknowledged_work_is_stored(db_location, bots)


async def new_bot(url, seed, potions):
    client = GameClient(url)
    await client.sign_in_anonymously()
    hero = await client.post("/api/heroes", {"name": "Ada"})
    return Bot(Hero(client, hero["id"]), seed, potions)


async def assert_acknowledged_work_is_stored(location, bots):
    database = await inspect_database(location)
    journal = [row[0] for row in await database.fetch("SELECT detail FROM journal")]
    spent = await database.fetch("SELECT id FROM items WHERE spent_in IS NOT NULL")
    await database.close()
    sold = [item for bot in bots for item in bot.sold]
    assert sold and len(set(sold)) == len(sold) and set(sold) <= {row[0] for row in spent}
    for bot in bots:
        rejoins = sum(entry.startswith(f'["rejoin","{bot.hero.id}"') for entry in journal)
        assert rejoins >= bot.commands_acknowledged > 0
