"""An idle mine. It digs with the tab closed, and a crash never loses or repeats a payment."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiohttp import web

from relica import DurableRoom, Game, Payout, Player, Server, Trade
from relica.server import account_id, json_response
from relica.sim import Command, Sample, TypedSimulation, View

DIG_TICKS = 100  # Five seconds.
PICK_PRICE = 50


@dataclass
class Shaft:
    """All that changes in a mine. Relica saves it."""

    miner: str
    picks: int = 1


@dataclass
class Gold:
    """A dig has found gold."""

    miner: str
    amount: int


@dataclass
class Gem:
    """A lucky dig has found a gem too."""

    miner: str
    carats: int


class Mine(TypedSimulation):
    """The rules: a miner digs for gold, whether or not anyone watches."""

    state: Shaft
    events = {"gold": Gold, "gem": Gem}
    effects = ("gold", "gem")

    def on_create(self, options: Any) -> None:
        self.state = Shaft(miner=options["home"])  # A mine is named after its player.

    def on_command(self, command: Command) -> None:
        if command.name == "buy_pick":
            self.state.picks += 1

    def on_tick(self) -> None:
        miner = self.state.miner
        if self.tick % DIG_TICKS == 0:
            self.emit(Gold(miner, self.state.picks * (1 + self.dice.next_int(6))))
            if self.dice.chance(50):
                self.emit(Gem(miner, 1 + self.dice.next_int(20)))

    def quiet_ticks(self) -> int:
        return DIG_TICKS - 1 - self.tick % DIG_TICKS

    def view(self) -> View:
        return {"mine": (self.state.picks,)}

    @classmethod
    def sample(cls, seed: int) -> Sample:
        """What `relica check` plays."""
        return Sample({"home": "ada"}, commands=[(250, Command("buy_pick", "ada"))], ticks=6_000)


class MineRoom(DurableRoom):
    """Keeps a mine running, and pays what it yields."""

    simulation = Mine
    persistent = True  # It digs on after its player has left.
    commands = {"buy_pick": None}

    @classmethod
    def settle(cls, effect: Gold | Gem, payout: Payout) -> None:
        if isinstance(effect, Gold):
            payout.credit(effect.miner, "gold", effect.amount)
        else:
            payout.give(effect.miner, {"carats": effect.carats})

    @classmethod
    def plan_command(cls, game: Game, player: Player, command: Command) -> Trade:
        return Trade(command, balances={"gold": -PICK_PRICE} if command.name == "buy_pick" else {})


server = Server()
server.define("mine", MineRoom)
server.serve_files(Path(__file__).with_name("public"))


@server.routes.get("/api/me")
async def me(request: web.Request) -> web.Response:
    game = server.game("mine")
    player = await game.player_of(account_id(request))
    gems = [item.data for item in await game.items(player.id)]
    gold = player.balances.get("gold", 0)
    return json_response({"gold": gold, "gems": gems, "pickPrice": PICK_PRICE})
