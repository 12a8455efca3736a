"""The quarry, with crates that rooms post to each other and that players trade.

Each step of a parcel or a trade writes a row that no constraint guards, so one too many shows.
"""

from dataclasses import replace

from relica import Job, Message
from relica.sim import Command, Refused, rng
from tests.simulator import game

CRATES = 5
"""What each room begins with. It hands what it has left to the patron."""
STEPS = "CREATE TABLE steps (kind TEXT, subject TEXT, room TEXT, seq BIGINT)"
RECORD = "INSERT INTO steps VALUES ($1, $2, $3, $4)"


class TradingQuarry(game.Quarry):
    effects = (*game.Quarry.effects, "step", "parcel", "crates")

    def on_create(self, options):
        super().on_create(options)
        self.state.update(crates=CRATES, friends=[])

    def on_command(self, command):
        state, name, payload = self.state, command.name, command.payload
        if name == "join" and not self.seq:
            self.emit("crates", -CRATES)
        if name == "parcel":
            state["crates"] += 1
            if payload.endswith("3"):
                raise Refused("unwanted")
            self.emit("step", "received", payload)
        elif name == "undelivered":
            state["crates"] += 1
            self.emit("step", "returned", payload["payload"])
        elif name == "barter":
            state["crates"] += payload["crates"]
            if state["crates"] < 0:
                raise Refused("no_crates")
            state["friends"] = [payload["with"], *state["friends"][:1]]
            self.emit("step", "bartered", payload["key"])
        else:
            super().on_command(command)
            self._close_if_empty()

    def on_tick(self):
        super().on_tick()
        self._close_if_empty()

    def _dig(self, miner):
        super()._dig(miner)
        state = self.state
        for friend in state["friends"]:
            if state["crates"] and rng.chance(state["rng"], 500):
                state["crates"] -= 1
                self.emit("parcel", friend)

    def _close_if_empty(self):
        if not self.crew and self.state["crates"]:
            self.emit("crates", self.state["crates"])
            self.state["crates"] = 0


def _settle(effect, payout, flaw):
    kind, _, seq, *values = effect
    if kind == "parcel":
        parcel = f"{payout.room_id} {seq:06}"
        payout.execute(RECORD, "posted", parcel, payout.room_id, seq)
        payout.send(Message(game.NAME, Command("parcel", values[0], parcel)))
        payout.send(Job("notify", parcel, delay_seconds=seq % 3))
    elif kind == "step":
        payout.execute(RECORD, *values, payout.room_id, seq)
    elif kind == "crates":
        payout.credit(
            game.PATRON, "crates back" if values[0] > 0 else "crates lent", abs(values[0])
        )
    else:
        game.settle_quarry(effect, payout, flaw)


class Release(game.Release):
    jobs = None

    @property
    def spec(self):
        spec, (simulation, settle) = super().spec, game.build(self.code, TradingQuarry, _settle)
        migrations = (STEPS, *spec.migrations)
        return replace(
            spec, simulation=simulation, settle=settle, migrations=migrations, jobs=self.jobs
        )
