"""The same storms over crossing trades, messages and jobs, and what must be conserved."""

import asyncio
from collections import Counter, defaultdict
from itertools import count

from relica import Refused, Sql, StoreUnavailable, Trade
from relica.durable.admin.audit import Audit
from relica.sim import Command
from tests.simulator import game, trading_game
from tests.simulator.players import ACCOUNTS, Crowd
from tests.simulator.trading_game import RECORD
from tests.simulator.world import World

COINS = 20
"""What each player begins with, beside one token."""


class Traders(Crowd):
    def __init__(self, world):
        super().__init__(world)
        self._keys = count()
        self.trades, self.outcomes = {}, {}

    def act(self, process):
        if self._dice.random() < 0.5 or len(self._room_ids) < 3:
            return super().act(process)
        one, other = self._dice.sample(ACCOUNTS, 2)
        return self._cross(process, one, other)

    async def _cross(self, process, one, other):
        """Each way at once, and perhaps from two processes."""
        elsewhere = self._dice.choice(
            [it for it in self._world.processes if it.serving] or [process]
        )
        elsewhere.spawn(self._barter(elsewhere, other, one))
        await self._barter(process, one, other)

    async def _barter(self, process, *accounts):
        with self._tracked("barter"):
            buyer, seller = [await self._endowed(process, account) for account in accounts]
            key, price = f"trade {next(self._keys)}", self._dice.randint(1, 8)
            self.trades[key] = buyer, seller, price

            async def plan(_):
                items = await process.game.items(seller)
                token = {item.id: buyer for item in items if item.data == "token"}
                sale = Command("barter", seller, {"key": key, "with": buyer, "crates": -1})
                return Trade(
                    Command("barter", buyer, {"key": key, "with": seller, "crates": 1}),
                    pay={seller: {"coins": price}},
                    others={seller: Trade(sale, give=token)},
                    sql=[Sql(RECORD, "traded", key, "", 0)],
                )

            await self._insist(process, buyer, plan, key)

    async def _insist(self, process, buyer, plan, key):
        """After no answer it is sent again, and a refusal then says nothing of the first."""
        for is_first in (True, False):
            try:
                receipt = await process.game.trade(buyer, plan, key=key)
            except StoreUnavailable:
                await asyncio.sleep(1)
            except Refused:
                self.outcomes[key] = 0 if is_first else None
                raise
            else:
                self.outcomes[key] = 1
                self._world.note("trade")
                if self._dice.random() < 0.2:  # The answer is lost on its way to the client.
                    again = await process.game.trade(buyer, plan, key=key)
                    assert again.is_repeat and again == receipt, f"{key} was made twice"
                    self._world.note("repeated trade")
                return

    async def _endowed(self, process, account):
        player_id = await process.game.player_id_of(account)
        gift = Trade(
            balances={"coins": COINS},
            new_items=["token"],
            sql=[Sql(RECORD, "endowed", player_id, "", 0)],
        )
        await process.game.trade(player_id, lambda _: gift, key="welcome")
        return player_id


class Economy(World):
    def __init__(self, seed):
        super().__init__(seed)
        self.crowd, self._job_runs = Traders(self), defaultdict(set)
        jobs = dict.fromkeys(("notify", "undelivered"), self._handle)
        self.release = self._previous = type("Release", (trading_game.Release,), {"jobs": jobs})()

    async def _handle(self, _, job):
        await asyncio.sleep(self.dice.choice([0, 0.5]))
        self._job_runs[
            job.name, job.payload if job.name == "notify" else job.payload["payload"]
        ].add(job.id)
        self.note("job run again" if job.attempt > 1 else "job run")
        if self._stormy and self.dice.random() < 0.2:
            raise ConnectionError

    async def judge(self):
        for _ in range(20):
            if not (waiting := self._waiting()):
                break
            self.wall_offset += 4000  # Past every claim, back-off and jump of the clock.
            await self._moment(2)
        assert not waiting, f"never carried out: {waiting}"
        steps = defaultdict(list)
        for kind, *step in self.disk.rows("SELECT * FROM steps ORDER BY room, seq"):
            steps[kind].append(step)
        self.seen.update({kind: len(rows) for kind, rows in steps.items()})
        counts = defaultdict(Counter, {k: Counter(it[0] for it in v) for k, v in steps.items()})
        self._check_trades(counts)
        self._check_parcels(counts, steps["received"])
        if not any(process.release.code.impure for process in self.everyone):
            audit = Audit(self.calm_wire(), [self.release.spec])
            assert not [finding.text async for finding in audit.findings() if finding.is_difference]

    def _waiting(self):
        sql = "SELECT id FROM relica_{} WHERE ended_ms IS NULL"
        return self.disk.rows(sql.format("messages")) + self.disk.rows(sql.format("jobs"))

    def _held(self, name):
        sql = "SELECT player_id, sum(amount) FROM ledger WHERE name = ? GROUP BY 1"
        return Counter(dict(self.disk.rows(sql, name)))

    def _check_trades(self, counts):
        assert set(counts["endowed"].values()) <= {1}, "a key was used twice"
        coins = Counter(dict.fromkeys(counts["endowed"], COINS))
        for key, (buyer, seller, price) in self.crowd.trades.items():
            times = counts["traded"][key]
            assert times <= 1, f"{key} happened twice"
            assert self.crowd.outcomes.get(key) in (None, times), f"{key} was answered wrongly"
            assert counts["bartered"][key] == 2 * times, f"{key} happened in part"
            coins.update({buyer: -price * times, seller: price * times})
        assert self._held("coins") == coins and min(coins.values(), default=0) >= 0
        tokens = self.disk.rows("""SELECT id FROM items WHERE data = '"token"'""")
        assert len(tokens) == len(counts["endowed"]), "an item was lost or copied"

    def _check_parcels(self, counts, received):
        assert all(len(ids) == 1 for ids in self._job_runs.values()), "a job's id changed"
        ran = defaultdict(Counter)
        for name, parcel in self._job_runs:
            ran[name][parcel] += 1
        self.seen["parcel for a job"] += len(ran["undelivered"])
        assert ran["notify"] == counts["posted"], "jobs differ from those that were committed"
        outcomes = counts["received"] + counts["returned"] + ran["undelivered"]
        assert outcomes == counts["posted"], "a message was lost, or came twice"
        by_route = defaultdict(list)
        for parcel, room_id, _ in received:
            by_route[parcel.split()[0], room_id].append(parcel)
        assert all(it == sorted(it) for it in by_route.values()), "a message overtook another"
        lent, back = (self._held(f"crates {way}")[game.PATRON] for way in ("lent", "back"))
        assert lent == back + len(ran["undelivered"]), "crates were lost or copied"
