"""The game that the simulator plays, in every release that it may deploy.

Wages fall on the same ticks in all of them, so what is owed is known whoever played a tick.
"""

import random
from functools import cache
from typing import NamedTuple

from relica.durable.boards import Leaderboard
from relica.durable.rules import GameSpec
from relica.sim import FOREVER, Refused, Simulation, rng

NAME = "quarry"
SEATS = 3
WAGE_TICKS = 20
FLAW_TICKS = 4 * WAGE_TICKS
"""A flawed release fails on wages that fall on a multiple of this."""
PRIZE_DIGS = 3
PICK_PRICE = 10
GEM_PRICE = 5
PAUSING_FLAWS = ("tick", "settle", "sql", "state", "migrator")
FLAWS = (*PAUSING_FLAWS, "view")
PUBLIC_EFFECTS = ("news", "tip", "alarm", "retired")

# No constraint guards this table, so a double payment shows as two rows.
NEWS = "CREATE TABLE news (room TEXT, tick BIGINT, seq BIGINT, player TEXT)"

BOARDS = {"paydays": Leaderboard(keep="sum")}


class Outside:
    """What no simulation should look at."""

    dice = random.Random()
    hiccup = False

    @classmethod
    def reset(cls, seed):
        cls.dice.seed(seed)
        cls.hiccup = False


class Broken(Exception):
    pass


class Code(NamedTuple):
    dig_ticks: int = 30
    version: int = 1
    flaw: str = ""
    impure: bool = False
    refactored: bool = False


class Quarry(Simulation):
    code = Code()
    effects = ("wage", "ore", "gem", "prize", *PUBLIC_EFFECTS)

    @property
    def crew(self):
        return self.state[f"crew {self.version}"]

    def on_create(self, options):
        self.state.update({"options": options, f"crew {self.version}": []})

    def on_command(self, command):
        if command.name == "join":
            shift = self.state["options"]["shift"]
            miner = {"id": command.player, "stint": self.seq, "picks": 1, "digs": 0, "wakes": 0}
            miner["due"] = self.tick + self.code.dig_ticks
            miner["retires"] = self.tick + shift if shift else FOREVER
            self.crew.append(miner)
        else:
            self._obey(next(it for it in self.crew if it["id"] == command.player), command)
        self.emit("did", command.name, command.player)

    def _obey(self, miner, command):
        if command.name == "leave":
            self.crew.remove(miner)
        elif command.name == "pick":
            miner["picks"] += 1
            if miner["picks"] > 3:  # Too late on purpose: a refusal must undo what came before it.
                raise Refused("too_many_picks")
        elif command.name == "nap":
            ticks = command.payload["ticks"]
            miner["wakes"] = FOREVER if ticks is None else self.tick + ticks

    def on_tick(self):
        tick = self.tick
        for miner in list(self.crew):
            if miner["wakes"] <= tick:
                if tick % WAGE_TICKS == 0:
                    self._pay_wage(miner)
                if miner["due"] <= tick:
                    self._dig(miner)
            if miner["retires"] == tick:
                self.crew.remove(miner)
                self.emit("retired", miner["id"])

    def _pay_wage(self, miner):
        self.emit("wage", miner["id"])
        if Outside.hiccup:
            Outside.hiccup = False
            raise Broken("just this once")
        if self.tick % FLAW_TICKS == 0 and self.code.flaw == "tick":
            raise Broken("in a tick")
        if self.tick % FLAW_TICKS == 0 and self.code.flaw == "state":
            self.state["paydays"] = {self.tick: True}

    def _dig(self, miner):
        dice, code, player = self.state["rng"], self.code, miner["id"]
        delay = Outside.dice.randrange(30) if code.impure else 0
        miner["due"], miner["digs"] = self.tick + code.dig_ticks + delay, miner["digs"] + 1
        self.emit("dig", player)
        richness = self.catalog[f"richness {self.version}"]
        self.emit("ore", player, (1 + rng.next_int(dice, richness)) * miner["picks"])
        if rng.chance(dice, 150):
            self.emit("gem", player, rng.next_int(dice, 100))
        if miner["digs"] == PRIZE_DIGS:
            self.emit("prize", player, miner["stint"])
        if rng.chance(dice, self.state["options"]["fame"]):
            self.emit(PUBLIC_EFFECTS[rng.next_int(dice, 3)], player)

    def quiet_ticks(self):
        tick, busy = self.tick, FOREVER
        for miner in self.crew:
            wakes = max(miner["wakes"], tick + 1)
            payday = wakes + -wakes % WAGE_TICKS
            busy = min(busy, payday, max(miner["due"], wakes), miner["retires"])
        return busy - tick - 1

    def view(self):
        if self.code.flaw == "view":
            raise Broken("in a view")
        return {miner["id"]: (miner["picks"], miner["digs"]) for miner in self.crew}


PATRON = "ThePatron000"
"""A player who never sits, and whom every room tips."""


def settle_quarry(effect, payout, flaw):
    kind, tick, seq, player, *values = effect
    if kind == "wage":
        payout.credit(player, "wages", 1)
        payout.credit(player, "paydays", tick)  # So a tick paid twice cannot hide one skipped.
        payout.score(player, "paydays", tick)
        if tick % FLAW_TICKS == 0 and flaw == "settle":
            raise Broken("in settle")
        if tick % FLAW_TICKS == 0 and flaw == "sql":
            payout.execute("INSERT INTO no_such_table VALUES ($1)", player)
    elif kind == "ore":
        payout.credit(player, "ore", values[0])
    elif kind == "gem":
        payout.give(player, {"carats": values[0]})
    elif kind == "prize":
        payout.credit(player, f"prize {payout.room_id} {values[0]}", 1)
    elif kind == "news":
        payout.execute("INSERT INTO news VALUES ($1, $2, $3, $4)", payout.room_id, *effect[1:])
    elif kind == "tip":
        payout.credit(PATRON, "tips", seq)
    elif kind == "alarm":
        payout.credit(player, "alarms", 1)
    else:
        payout.release(player)


def _is_urgent(effect):
    return effect[0] == "alarm"


@cache
def build(code, base=Quarry, pay=settle_quarry):
    """The simulation and the `settle` of a release."""
    flaw = code.flaw

    def migrate(state):
        older = state["version"]
        state[f"crew {older + 1}"] = state.pop(f"crew {older}")
        if flaw == "migrator":
            raise Broken("in a migrator")

    def settle(effect, payout):
        pay(effect, payout, flaw)

    migrators = dict.fromkeys(range(1, code.version), migrate)
    traits = {"code": code, "version": code.version, "migrators": migrators}
    return type("Quarry", (base,), traits), settle


class Spec(GameSpec):
    @property
    def fingerprint(self):
        """Taking a real one costs as much as a seed, and there are a hundred kinds of code."""
        return str(tuple(self.simulation.code))


class Release(NamedTuple):
    code: Code = Code()
    richness: int = 9

    def changed(self, **changes):
        return self._replace(code=self.code._replace(**changes))

    @property
    def catalog(self):
        """Each version has a key of its own, so code fails on another's catalog."""
        return {f"richness {self.code.version}": self.richness}

    @property
    def spec(self):
        """Each version also adds a table, which the release before it does not know."""
        later = [f"CREATE TABLE added_{n} (n BIGINT)" for n in range(1, self.code.version)]
        rules = *build(self.code), _is_urgent, SEATS, self.catalog, (NEWS, *later)
        return Spec(NAME, *rules, leaderboards=BOARDS)
