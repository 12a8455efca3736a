"""A quarry whose players are ranked, and crowds of players put straight into a database."""

from datetime import UTC, datetime
from typing import ClassVar

from relica import DurableRoom, Leaderboard, Seasons, Server
from relica.sim import Simulation
from relica.store.database import Batch
from relica.store.ledger import ADD_TO_LEDGER

DAILY = Seasons(datetime(2020, 1, 1, tzinfo=UTC), days=1)
LOAD_SECONDS = 60

_PLAYERS = Batch(
    "id text",
    """INSERT INTO players (id, game, account_id, profile, revision, created_ms)
    SELECT id, 'quarry', id, 'null', 0, 0 FROM {batch}""",
)


class Quarry(Simulation):
    """A load of stone a minute, and a lap whenever its owner says so."""

    effects = ("load", "lap")

    def on_create(self, options):
        self.state["owner"] = options["home"]

    def on_command(self, command):
        if command.name == "lap":
            self.emit("lap", command.player, int(command.payload))

    def on_tick(self):
        if self.tick % (20 * LOAD_SECONDS) == 0:
            self.emit("load", self.state["owner"], 1)

    def quiet_ticks(self):
        return 20 * LOAD_SECONDS - 1 - self.tick % (20 * LOAD_SECONDS)


class QuarryRoom(DurableRoom):
    simulation = Quarry
    persistent = True
    commands: ClassVar = {"lap": str}
    leaderboards: ClassVar = {
        "richest": Leaderboard(balance="gold"),
        "loads": Leaderboard(keep="sum", seasons=DAILY),
        "longest": Leaderboard(),
        "shortest": Leaderboard(keep="lowest"),
    }

    @classmethod
    def settle(cls, effect, payout):
        kind, _, _, player, amount = effect
        if kind == "load":
            payout.credit(player, "gold", amount)
            payout.score(player, "loads", amount)
        else:
            payout.score(player, "longest", amount)
            payout.score(player, "shortest", amount)


def quarry(**attributes):
    server = Server()
    server.define("quarry", type("Release", (QuarryRoom,), attributes))
    return server


async def quarrier(booted):
    """A new player's id, and its room."""
    client = booted.client()
    account = (await client.sign_in_anonymously())["id"]
    room = await client.join_or_create("quarry")
    return await booted.server.game("quarry").player_id_of(account), room


async def add_crowd(database, gold):
    """`gold` is by the id of each new player."""
    async with database.transaction() as transaction:
        await transaction.execute_batch(_PLAYERS, [(one,) for one in gold])
        await transaction.execute_batch(
            ADD_TO_LEDGER, [("", p, "gold", n) for p, n in gold.items()]
        )
