"""A game in which players do nothing but trade with each other."""

from typing import Any

from relica import Client, DurableRoom, Game, Player, Server, Trade, message
from relica.sim import FOREVER, Command, Simulation

PURSE = 10**9


class Stall(Simulation):
    """A stock of crates."""

    def on_create(self, options: Any) -> None:
        self.state["crates"] = 0

    def on_command(self, command: Command) -> None:
        self.state["crates"] += command.payload or 0

    def quiet_ticks(self) -> int:
        return FOREVER


class StallRoom(DurableRoom):
    """One trader's."""

    simulation = Stall

    @classmethod
    def plan_join(cls, game: Game, player: Player, room_options: dict[str, Any]) -> Trade:
        return Trade(Command("join", player.id), balances={"gold": PURSE})

    @message("pay")
    async def pay(self, client: Client, payee: str) -> None:
        await server.game("stall").trade(client.auth, lambda _: Trade(pay={payee: {"gold": 1}}))

    @message("barter")
    async def barter(self, client: Client, seller: str) -> None:
        trade = Trade(
            Command("stock", client.auth, 1),
            pay={seller: {"gold": 1}},
            others={seller: Trade(Command("stock", seller, -1))},
        )
        await server.game("stall").trade(client.auth, lambda _: trade)


server = Server()
server.define("stall", StallRoom)
