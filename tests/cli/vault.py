"""A game whose players carry gold in, and the releases that its author might ship."""

import time
from typing import ClassVar

from relica import DurableRoom, Server, Trade
from relica.sim import Command, Refused, Sample, Simulation
from relica.store import inspect_database

DEPOSIT = 30
FIRST_BAD_TICK = 200


class Vault(Simulation):
    """A coin a second for each player, whose deposit comes back with `leave`."""

    effects = ("coin", "refund")

    def on_create(self, options):
        self.state.update(deposits={}, label="caf\u00e9", floor=options.get("floor", 0))

    def on_command(self, command):
        deposits = self.state["deposits"]
        if command.name == "join":
            deposits[command.player] = command.payload["deposit"]
        elif command.name == "leave":
            self.emit("refund", command.player, self.refund(deposits.pop(command.player)))

    def refund(self, deposit):
        return deposit

    def on_tick(self):
        if self.tick % 20 == 0:
            for player in self.state["deposits"]:
                self.emit("coin", player, self.coins())

    def coins(self):
        return self.catalog["rate"]

    def quiet_ticks(self):
        return 19 - self.tick % 20

    def view(self):
        return {player: (deposit,) for player, deposit in self.state["deposits"].items()}

    @classmethod
    def sample(cls, seed):
        script = [(0, Command("join", "ada", {"deposit": 1})), (50, Command("leave", "ada"))]
        return Sample(catalog_data={"rate": 1}, commands=script, ticks=60)


class VaultRoom(DurableRoom):
    simulation = Vault
    catalog: ClassVar = {"rate": 1}
    max_players = 2
    migrations = ("CREATE TABLE refunds (player TEXT NOT NULL, gold BIGINT CHECK (gold < 100))",)

    @classmethod
    async def choose_player(cls, game, account, options):
        mine = await game.players_of(account)
        return (mine[0] if mine else await game.create_player(account, balances={"gold": 50})).id

    @classmethod
    def plan_join(cls, game, player, options):
        return Trade(Command("join", player.id, {"deposit": DEPOSIT}), balances={"gold": -DEPOSIT})

    @classmethod
    def settle(cls, effect, payout):
        kind, _, _, player, amount = effect
        payout.credit(player, "gold" if kind == "refund" else "coins", amount)
        if kind == "refund":
            payout.execute("INSERT INTO refunds VALUES ($1, $2)", player, amount)


class Typo(Vault):
    def coins(self):
        if self.tick >= FIRST_BAD_TICK:
            return self.state["rate"] if self.state["floor"] == 0 else 1 // 0
        return super().coins()


class NoWayOut(Typo):
    def refund(self, deposit):
        raise Refused("locked")


class Generous(Typo):
    def refund(self, deposit):
        return 10 * deposit


class Endless(Vault):
    def coins(self):
        while self.tick:
            pass


class Hasty(Vault):
    def on_tick(self):
        super().on_tick()
        if self.tick % 20 == 0:
            self.emit("hum")


class FailsWatched(Vault):
    def advance(self, ticks):
        raise RuntimeError("only when watched")

    def advance_unwatched(self, ticks):
        return super().advance(ticks)


class FloatInView(Vault):
    def view(self):
        return {"vault": (0.5,)}


class IntegerKey(Vault):
    def coins(self):
        self.state["seen"] = {self.tick: 1}
        return 1


class Clocked(Vault):
    def coins(self):
        return int(time.time() > 0)


class Second(Vault):
    version = 2
    migrators: ClassVar = {1: lambda state: state.update(keys=[])}


class BadMigrator(Vault):
    version = 2
    migrators: ClassVar = {1: lambda state: state.update(keys=state["key"])}


class BadLeave(Vault):
    def refund(self, deposit):
        return deposit["gold"]


class DoublePay(VaultRoom):
    @classmethod
    def settle(cls, effect, payout):
        payout.credit(effect[3], "coins", 2 * effect[4])


class Logging(VaultRoom):
    @classmethod
    def settle(cls, effect, payout):
        VaultRoom.settle(effect, payout)
        payout.execute("INSERT INTO coin_log VALUES ($1)", effect[3])


class Overflowing(VaultRoom):
    @classmethod
    def settle(cls, effect, payout):
        VaultRoom.settle(effect, payout)
        payout.execute("INSERT INTO refunds VALUES ($1, $2)", effect[3], effect[1])


def release(simulation=Vault, room=VaultRoom, name="vault", **attributes):
    server = Server()
    room_class = type("Release", (room,), {"simulation": simulation, **attributes})
    server.define(name, room_class, filter_by=["floor"])
    return server


good, typo, no_way_out, generous = map(release, (Vault, Typo, NoWayOut, Generous))
endless, hasty, float_in_view, integer_key = map(release, (Endless, Hasty, FloatInView, IntegerKey))
clocked, second, bad_migrator, bad_leave = map(release, (Clocked, Second, BadMigrator, BadLeave))
fails_watched = release(FailsWatched)
double_pay, no_table = release(room=DoublePay), release(room=Logging)
overflowing, renamed = release(room=Overflowing), release(name="safe")
new_table = release(
    room=Logging, migrations=(*VaultRoom.migrations, "CREATE TABLE coin_log (a TEXT)")
)
other_wallet, lasting = release(wallet="bank"), release(Typo, persistent=True)
edited = release(migrations=("CREATE TABLE refunds (player TEXT, gold TEXT)",))


def named(name):
    return f"{__name__}:{name}"


async def depositor(booted, method="create", floor=0):
    """A new account's id, and the room in which it has a seat."""
    client = booted.client()
    account = (await client.sign_in_anonymously())["id"]
    return account, await getattr(client, method)("vault", {"floor": floor})


async def player_of(booted, account):
    (player,) = await booted.server.game("vault").players_of(account)
    return player


async def contents(location):
    """Every row of every table."""
    database = await inspect_database(location, older_too=True)
    try:
        async with database.snapshot() as reads:
            return {
                table: sorted(map(repr, await reads.fetch(f"SELECT * FROM {table}")))
                for table in await reads.table_names()
            }
    finally:
        await database.close()
