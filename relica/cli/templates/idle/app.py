"""An idle mine. It digs with the tab closed, and a crash never loses or repeats a payment."""

from typing import Any

from aiohttp import web

from relica import DurableRoom, Game, Payout, Player, Server, Trade
from relica.server import account_id, json_response
from relica.sim import FOREVER, Command, Event, Simulation, View, rng

DIG_TICKS = 100  # Five seconds.
PICK_PRICE = 50


class Mine(Simulation):
    """The rules: miners dig for gold, whether or not anyone watches."""

    effects = ("gold", "gem")

    def on_create(self, options: Any) -> None:
        self.state.update(miner=None, picks=1)

    def on_command(self, command: Command) -> None:
        if command.name == "buy_pick":
            self.state["picks"] += 1
        else:
            self.state["miner"] = command.player if command.name == "join" else None

    def on_tick(self) -> None:
        miner, dice = self.state["miner"], self.state["rng"]
        if miner and self.tick % DIG_TICKS == 0:
            self.emit("gold", miner, self.state["picks"] * (1 + rng.next_int(dice, 6)))
            if rng.chance(dice, 50):
                self.emit("gem", miner, 1 + rng.next_int(dice, 20))

    def quiet_ticks(self) -> int:
        return DIG_TICKS - 1 - self.tick % DIG_TICKS if self.state["miner"] else FOREVER

    def view(self) -> View:
        return {"mine": (self.state["picks"],)}


class MineRoom(DurableRoom):
    """Keeps a mine running, and pays what it yields."""

    simulation = Mine
    commands = {"buy_pick": None}

    @classmethod
    def settle(cls, effect: Event, payout: Payout) -> None:
        kind, _tick, _seq, miner, amount = effect
        if kind == "gold":
            payout.credit(miner, "gold", amount)
        else:
            payout.give(miner, {"carats": amount})

    @classmethod
    def plan_command(cls, game: Game, player: Player, command: Command) -> Trade:
        return Trade(command, balances={"gold": -PICK_PRICE} if command.name == "buy_pick" else {})


server = Server()
server.define("mine", MineRoom)


@server.routes.get("/api/me")
async def me(request: web.Request) -> web.Response:
    game = server.game("mine")
    player = await game.player_of(account_id(request))
    gems = [item.data for item in await game.items(player.id)]
    return json_response({"gold": player.balances.get("gold", 0), "gems": gems})
