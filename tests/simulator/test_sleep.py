"""Nobody can tell that rooms sleep: one history gives the same reads with sleep on and off."""

import asyncio
import random
from functools import cache

import pytest

from relica import Settings
from relica.durable.router import RoomRouter
from relica.sim import TICK_MS, Refused
from tests.simulator import game, players
from tests.simulator.site import Site
from tests.simulator.virtual import run_virtually
from tests.simulator.watching import Watcher

STEPS = 36
PUBLIC_SECONDS = 5
"""Others may see an effect a little late, whether or not its room sleeps."""
DEEDS = (
    *("found", "found", "visit", "match", "match", "pick", "nap", "leave", "sell"),
    *("player", "player", "items", "simulation", "watch", "news"),
)
UPSETS = ("crash", "restart", "new_catalog", "refactoring", "migrator", "bad_release")
TABLES = (
    "SELECT source, player_id, name, amount FROM ledger",
    "SELECT * FROM items",
    "SELECT * FROM news",
    "SELECT * FROM players",
    # To the tick: a commit may wait a few milliseconds for company.
    f"""SELECT player_id, revision, made_ms / {TICK_MS}, balances, spent_items, room_id, id, details
    FROM trades""",
    "SELECT room_id, tick, detail FROM journal WHERE kind = 'command'",
)


class History:
    """Its choices come from dice of its own, and each step has an instant of its own."""

    def __init__(self, site, seed, sleep_seconds):
        self.reads, self.steps = [], []
        self.reads_of_sleepers = 0
        self._site, self._script = site, random.Random(f"script {seed}")
        self._options = Settings(sleep_seconds=sleep_seconds)
        self._release, self._process = game.Release(), None
        self._time = TICK_MS / 2000

    async def play(self):
        script = self._script
        await self._replace_process(self._release)
        for number in range(STEPS):
            await self._pass(script.choice([0.05, 1, 3, 12]))
            account = script.choice(players.ACCOUNTS)
            if number > 3 and script.random() < 0.15:
                self.steps.append(upset := script.choice(UPSETS))
                await getattr(self, f"_{upset}")()
            else:
                self.steps.append(deed := script.choice(DEEDS[: 5 if number < 4 else None]))
                await self._do(deed, account)
        await self._pass(15)
        for account in players.ACCOUNTS:
            await self._do("leave", account)
        self.tables = [sorted(self._site.disk.rows(sql), key=repr) for sql in TABLES]

    async def _pass(self, seconds):
        self._time += seconds
        assert self._site.loop.time() < self._time, "a step took longer than the gap after it"
        await asyncio.sleep(self._time - self._site.loop.time())
        self._site.raise_what_failed()

    async def _do(self, deed, account):
        # Each step rolls the same number of dice, so that a difference shows where it begins.
        dice = random.Random(self._script.random())
        sql = """SELECT count(*) FROM relica_seats JOIN players ON players.id = player_id
            JOIN rooms ON rooms.id = room_id
            WHERE account_id = ? AND status = 'sleeping'"""
        self.reads_of_sleepers += self._site.disk.rows(sql, account)[0][0]
        try:
            if deed in players.COMMANDS:
                payload = {"ticks": dice.choice(players.NAP_TICKS)}
                answer = await players.send_command(self._process, account, deed, payload)
            else:
                answer = await getattr(self, f"_{deed}")(account, dice)
        except Refused as refusal:
            answer = refusal.reason
        self.reads.append((round(self._time, 3), deed, account, answer))

    # What players do.

    async def _found(self, account, dice):
        options = {"shift": dice.choice([0, 0, 700]), "fame": dice.choice([0, 0, 40])}
        return await players.take_seat(self._process, account, "create", options)

    async def _visit(self, account, dice):
        friend = await self._process.game.player_of(dice.choice(players.ACCOUNTS))
        room_id = friend.room_id or "nowhere"
        return await players.take_seat(self._process, account, "joinById", room_id)

    async def _match(self, account, dice):
        """Two to a guild, so that matchmaking seldom has two rooms to choose from."""
        options = {"shift": 0, "fame": 0, "guild": players.ACCOUNTS.index(account) // 2}
        return await players.take_seat(self._process, account, "joinOrCreate", options)

    async def _sell(self, account, _):
        await players.sell_a_gem(self._process, account)

    async def _player(self, account, _):
        return await self._process.game.player_of(account)

    async def _items(self, account, _):
        reader = self._process.game
        player_id = await reader.player_id_of(account)
        return await reader.count_items(player_id), await reader.items(player_id)

    def _room_of(self, account):
        """Without waking it. Only a room that nobody retires from is sure to be there still."""
        sql = """SELECT room_id FROM relica_seats JOIN players ON players.id = player_id
            JOIN rooms ON rooms.id = room_id
            WHERE account_id = ? AND options ->> 'shift' = 0"""
        return next((room_id for (room_id,) in self._site.disk.rows(sql, account)), "nowhere")

    async def _simulation(self, account, _):
        return (await self._process.game.simulation(self._room_of(account))).snapshot()

    async def _watch(self, account, _):
        room = await self._process.rooms.access.find(self._room_of(account))
        await self._process.rooms.access.caught_up(room.id)
        watcher = Watcher(self._process, room)
        await self._pass(2)
        self._process.rooms.scheduler.sync(room)
        watcher.close()
        return watcher.events, room.progress.simulation.view()

    async def _news(self, *_):
        return await self._process.game.sql(
            """SELECT news.* FROM news JOIN rooms ON id = room
            WHERE tick_time_ms + (news.tick - rooms.tick) * $1 < $2 ORDER BY room, news.seq""",
            *(TICK_MS, self._process.game.now_ms() - PUBLIC_SECONDS * 1000),
        )

    # What happens to the server. Unpaid ticks go to whichever code plays them, so none of these
    # releases plays a good tick in another way.

    async def _replace_process(self, release, *, crash=None):
        script = self._script
        if self._process and (script.random() < 0.5 if crash is None else crash):
            self._process.crash()
        elif self._process:
            await asyncio.wait([self._process.shut_down()])
        await self._pass(script.choice([0.05, 2, 90]))
        self._process = self._site.launch(release, self._options)
        await self._process.started
        await self._pass(PUBLIC_SECONDS if release != self._release else 1)
        self._release = release

    async def _crash(self):
        await self._replace_process(self._release, crash=True)

    async def _restart(self):
        await self._replace_process(self._release, crash=False)

    async def _new_catalog(self):
        await self._replace_process(self._release._replace(richness=self._release.richness + 7))

    async def _refactoring(self):
        release = self._release
        await self._replace_process(release.changed(refactored=not release.code.refactored))

    async def _migrator(self):
        release = self._release
        await self._replace_process(release.changed(version=release.code.version + 1))

    async def _bad_release(self):
        good, flaw = self._release, self._script.choice(game.FLAWS)
        version = good.code.version + (flaw == "migrator")
        await self._replace_process(good.changed(flaw=flaw, version=version))
        await self._replace_process(good)


def play(seed, sleep_seconds):
    async def run():
        async with Site(seed).opened() as site:
            history = History(site, seed, sleep_seconds)
            await history.play()
        return history

    return run_virtually(run())


awake = cache(lambda seed: play(seed, sleep_seconds=0))


@pytest.mark.parametrize("seed", range(9))
def test_one_history_gives_the_same_reads_and_holdings_with_sleep_on_and_off(seed):
    sleepless, sleepy = awake(seed), play(seed, sleep_seconds=(600, 20, 8)[seed % 3])

    assert sleepless.reads_of_sleepers == 0
    assert sleepy.reads_of_sleepers >= 2
    for with_sleep, without in zip(sleepy.reads, sleepless.reads, strict=True):
        assert with_sleep == without
    assert sleepy.tables == sleepless.tables
    assert all(sleepy.tables[:2]), "a history that pays nothing proves nothing"


def test_those_histories_have_every_kind_of_step():
    assert {step for seed in range(9) for step in awake(seed).steps} == {*DEEDS, *UPSETS}


def test_it_shows_if_reads_do_not_go_through(monkeypatch):
    sleepless = awake(0)
    monkeypatch.setattr(RoomRouter, "pay_up", lambda *_: asyncio.sleep(0))
    assert play(0, sleep_seconds=600).reads != sleepless.reads
