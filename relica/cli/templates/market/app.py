"""A town: bases that produce, a market, guild halls, a shop's receipts and leaderboards."""

import hmac
import os
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from aiohttp import ClientSession, web
from msgspec import Meta

from relica import (
    DurableRoom,
    Game,
    Job,
    JobRun,
    Key,
    Leaderboard,
    Message,
    Payout,
    Player,
    Seasons,
    Server,
    Sql,
    Trade,
)
from relica.server import account_id, json_response, read_json
from relica.sim import FOREVER, Command, Refused, TypedSimulation, View

YIELD_TICKS = 200  # Ten seconds.
PACKS = {"pouch": 500, "chest": 6000}  # The gold that the shop sells.

Amount = Annotated[int, Meta(ge=1, le=10**9)]
OfferId = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}$")]


@dataclass
class Offer:
    """Wood for sale, and the gold that all of it costs."""

    wood: Amount
    price: Amount


@dataclass
class Donation:
    """Wood for a guild's hall."""

    guild: str
    wood: Amount


@dataclass
class Stock:
    """All that changes in a base or a hall."""

    home: str
    wood: int = 0


class Base(TypedSimulation):
    """Yields gold to its owner's wallet, and wood to its own stock."""

    state: Stock
    commands = {"wood": int, "donate": Donation}
    effects = ("gold", "cart")

    def on_create(self, options: Any) -> None:
        self.state = Stock(options["home"])  # A base is named after its player.

    def on_command(self, command: Command) -> None:
        if command.name == "wood":
            self.add_wood(command.payload)
        elif command.name == "donate":
            self.add_wood(-command.payload.wood)
            self.emit("cart", self.state.home, command.payload.wood, command.payload.guild)
        elif command.name == "undelivered":  # There is no such guild, so the cart comes back.
            self.add_wood(command.payload["payload"])

    def add_wood(self, amount: int) -> None:
        if self.state.wood + amount < 0:
            raise Refused("no_wood")
        self.state.wood += amount

    def on_tick(self) -> None:
        if self.tick % YIELD_TICKS == 0:
            self.state.wood += 1
            self.emit("gold", self.state.home, 1)

    def quiet_ticks(self) -> int:
        return YIELD_TICKS - 1 - self.tick % YIELD_TICKS

    def view(self) -> View:
        return {"stock": (self.state.wood,)}


def hall_of(guild: str) -> str:
    """Never a player's id: a room of that name would be the player's own, and end with it."""
    return f"guild {guild}"


async def tell_shop(game: Game, job: JobRun) -> None:
    """Tried until it works. By the job's id, the shop can tell a repeat."""
    async with ClientSession(headers={"Idempotency-Key": job.id}, raise_for_status=True) as http:
        await http.post(os.environ["SHOP_URL"], json=job.payload)


class BaseRoom(DurableRoom):
    """A player's home, from which it trades on the market."""

    simulation = Base
    persistent = True
    commands = {"offer": Offer, "buy": OfferId, "donate": Donation}  # A client cannot send `wood`.
    migrations = ("CREATE TABLE offers (id TEXT PRIMARY KEY, seller TEXT, wood INT, price INT)",)
    jobs = {"tell_shop": tell_shop}
    leaderboards = {"richest": Leaderboard(balance="gold")}

    @classmethod
    def settle(cls, effect: Any, payout: Payout) -> None:
        kind, _, _, owner, amount, *guild = effect
        if kind == "gold":
            payout.credit(owner, "gold", amount)
        else:
            payout.send(Message("hall", Command("cart", owner, amount), home=hall_of(guild[0])))

    @classmethod
    async def plan_command(cls, game: Game, player: Player, command: Command) -> Trade:
        if command.name == "offer":
            offer, offer_id = Offer(**command.payload), secrets.token_hex(8)
            row = offer_id, player.id, offer.wood, offer.price
            listing = Sql("INSERT INTO offers VALUES ($1, $2, $3, $4)", *row)
            return Trade(Command("wood", player.id, -offer.wood), sql=[listing], result=offer_id)
        if command.name == "buy":
            sql = "SELECT seller, wood, price FROM offers WHERE id = $1"
            for seller, wood, price in await game.sql(sql, command.payload):
                return Trade(
                    Command("wood", player.id, wood),
                    pay={} if seller == player.id else {seller: {"gold": price}},
                    sql=[
                        Sql("DELETE FROM offers WHERE id = $1", command.payload, or_refuse="sold")
                    ],
                    reason=f"Bought {wood} wood",
                )
            raise Refused("sold")
        return Trade(command)


class Hall(TypedSimulation):
    """Stocks the wood that carts bring."""

    state: Stock
    effects = ("thanks",)

    def on_create(self, options: Any) -> None:
        self.state = Stock(options["home"])

    def on_command(self, command: Command) -> None:
        if command.name == "cart":
            self.state.wood += command.payload
            self.emit("thanks", command.player, command.payload)

    def quiet_ticks(self) -> int:
        return FOREVER

    def view(self) -> View:
        return {"stock": (self.state.wood,)}


class HallRoom(DurableRoom):
    """A guild's home. Anyone may found or enter one."""

    simulation = Hall
    persistent = True
    wallet = "base"  # The same players as in the bases.
    max_players = 50
    leaderboards = {
        "donors": Leaderboard(keep="sum", seasons=Seasons(datetime(2026, 1, 5, tzinfo=UTC), days=7))
    }

    @classmethod
    def home_name(cls, game: Game, player: Player, options: dict[str, Any]) -> str:
        if not isinstance(guild := options.get("guild"), str) or not guild:
            raise Refused("invalid", "name a guild")
        return hall_of(guild)

    @classmethod
    def settle(cls, effect: Any, payout: Payout) -> None:
        payout.score(effect[3], "donors", effect[4])


server = Server()
server.define("base", BaseRoom)
server.define("hall", HallRoom)


@server.accounts.on_delete
async def withdraw_offers(account: str) -> None:
    for player in await server.game("base").players_of(account):
        await server.game("base").sql("DELETE FROM offers WHERE seller = $1", player.id)


@server.routes.get("/api/me")
async def me(request: web.Request) -> web.Response:
    player = await server.game("base").player_of(account_id(request))
    return json_response({"id": player.id, "gold": player.balances.get("gold", 0)})


@server.routes.get("/api/offers")
async def offers(request: web.Request) -> web.Response:
    sql = "SELECT id, wood, price FROM offers ORDER BY 1.0 * price / wood, id LIMIT 100"
    return json_response(await server.game("base").sql(sql))


@server.routes.get("/api/leaderboards/{name}")
async def leaderboard(request: web.Request) -> web.Response:
    game = server.game("base")
    player_id = await game.player_id_of(account_id(request))
    return json_response(await game.leaderboard(request.match_info["name"], player=player_id))


@dataclass
class Purchase:
    """What the shop posts when a player has paid."""

    receipt: str
    player: str
    pack: str


@server.routes.post("/webhooks/receipt")
async def receipt(request: web.Request) -> web.Response:
    secret, sent = os.environ.get("SHOP_SECRET"), request.headers.get("Authorization", "")
    if not (secret and hmac.compare_digest(ascii(sent), ascii(f"Bearer {secret}"))):
        raise Refused("unauthorized", "only the shop may post receipts")
    paid = await read_json(request, Purchase)
    if paid.pack not in PACKS:
        raise Refused("invalid", "there is no such pack")
    trade = Trade(
        balances={"gold": PACKS[paid.pack]},
        send=[Job("tell_shop", {"delivered": paid.receipt})],
        reason=f"Receipt {paid.receipt}",
    )
    key = Key(paid.receipt, request=paid.pack, whole_game=True)
    return json_response(await server.game("base").trade(paid.player, lambda _: trade, key=key))
