"""The hunt's HTTP routes: who is asking, for what, and which plan or reply answers it."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from typing import Annotated

import msgspec
from aiohttp import hdrs, web
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from relica import Game, Key, Player, Server, Trade
from relica.games.hunt import Catalog
from relica.games.hunt.constants import MAX_POTIONS, Row
from relica.games.hunt.server import plans
from relica.games.hunt.server.away import look_back
from relica.games.hunt.server.holdings import Profile, Seen, profile_of, starting_balances
from relica.games.hunt.server.names import clean_name
from relica.games.hunt.server.replies import (
    hero_reply,
    leaderboard_reply,
    page_reply,
    read_cursor,
    room_reply,
)
from relica.games.hunt.server.room import LEADERBOARD, ROOM_NAME
from relica.server import account_id, json_response, read_json
from relica.sim import Refused

MAX_HEROES = 8
MAX_KEY_LENGTH = 64
MAX_ITEMS_AT_ONCE = 200

_Id = Annotated[str, Meta(max_length=200)]


class _Body(Struct, forbid_unknown_fields=True, rename="camel"):
    """A request's JSON."""


class NewHero(_Body):
    """A hero to make. By default, of the catalog's first class."""

    name: Annotated[str, Meta(max_length=1000)]
    hero_class: str | None = field(default=None, name="class")


class OneItem(_Body):
    """An item to put on or take off."""

    item_id: _Id


class Sale(_Body):
    """Items to sell."""

    item_ids: Annotated[list[_Id], Meta(min_length=1, max_length=MAX_ITEMS_AT_ONCE)]
    key: str | None = None


class Purchase(_Body):
    """Potions to buy."""

    potion: str
    count: Annotated[int, Meta(ge=1, le=MAX_POTIONS)] = 1
    key: str | None = None


class Gift(_Body):
    """Gold and items for another hero."""

    to: _Id
    gold: Annotated[int, Meta(ge=0)] = 0
    item_ids: Annotated[list[_Id], Meta(max_length=MAX_ITEMS_AT_ONCE)] = []
    key: str | None = None


class Talents(_Body):
    """A hero's whole choice of ranks."""

    talents: dict[
        Annotated[str, Meta(pattern=r"\A[a-z0-9_]{1,32}\Z")], Annotated[int, Meta(ge=0, le=100)]
    ]


class PageQuery(Struct):
    """Which page of a bag to show."""

    limit: Annotated[int, Meta(ge=1, le=MAX_ITEMS_AT_ONCE)] = 50
    cursor: str = ""


class LeaderboardQuery(Struct, rename="camel"):
    """Which lines of the leaderboard to show."""

    hero_id: str | None = None
    around: bool = False
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=100)] = 10


class HuntRoutes:
    """The handlers of `/api`."""

    def __init__(self, server: Server, catalog: Catalog) -> None:
        self._server = server
        self._catalog_json = msgspec.json.encode(catalog.describe())
        self._catalog_tag = hashlib.sha256(self._catalog_json).hexdigest()[:16]

    def add_to(self, routes: web.RouteTableDef) -> None:
        routes.get("/api/catalog")(self.catalog)
        routes.get("/api/rooms/{id}")(self.room)
        routes.get("/api/leaderboard")(self.leaderboard)
        routes.post("/api/heroes")(self.create_hero)
        routes.get("/api/heroes")(self.heroes)
        routes.get("/api/heroes/{id}")(self.hero)
        routes.get("/api/heroes/{id}/items")(self.items)
        routes.post("/api/heroes/{id}/equip")(self.equip)
        routes.post("/api/heroes/{id}/unequip")(self.unequip)
        routes.post("/api/heroes/{id}/sell")(self.sell)
        routes.post("/api/heroes/{id}/give")(self.give)
        routes.post("/api/heroes/{id}/potions")(self.buy_potions)
        routes.post("/api/heroes/{id}/talents")(self.set_talents)
        routes.get("/api/heroes/{id}/away")(self.away)
        routes.post("/api/heroes/{id}/away/seen")(self.mark_seen)

    async def catalog(self, request: web.Request) -> web.Response:
        if any(tag.value == self._catalog_tag for tag in request.if_none_match or ()):
            response = web.Response(status=304)
        else:
            response = web.Response(body=self._catalog_json, content_type="application/json")
        response.etag = self._catalog_tag
        response.headers[hdrs.CACHE_CONTROL] = "no-cache"
        return response

    async def room(self, request: web.Request) -> web.Response:
        return json_response(await room_reply(self._game, request.match_info["id"]))

    async def leaderboard(self, request: web.Request) -> web.Response:
        query = msgspec.convert(dict(request.query), LeaderboardQuery, strict=False)
        page = await self._game.leaderboard(
            LEADERBOARD,
            player=query.hero_id,
            around=query.around,
            offset=query.offset,
            limit=query.limit,
        )
        return json_response(leaderboard_reply(self._game.catalog, page))

    async def create_hero(self, request: web.Request) -> web.Response:
        game, account = self._game, account_id(request)
        profile = _new_profile(game, await read_json(request, NewHero))
        balances = starting_balances(game.catalog)
        try:
            hero = await game.create_player(account, profile, balances=balances, limit=MAX_HEROES)
        except Refused as refusal:
            if refusal.reason != "too_many_players":
                raise
            raise Refused("too_many_heroes", f"an account has up to {MAX_HEROES} heroes") from None
        return json_response(await hero_reply(game, hero))

    async def heroes(self, request: web.Request) -> web.Response:
        heroes = await self._game.players_of(account_id(request))
        return json_response(await asyncio.gather(*(hero_reply(self._game, h) for h in heroes)))

    async def hero(self, request: web.Request) -> web.Response:
        return json_response(await hero_reply(self._game, await self._own_hero(request)))

    async def items(self, request: web.Request) -> web.Response:
        hero = await self._own_hero(request)
        query = msgspec.convert(dict(request.query), PageQuery, strict=False)
        after = read_cursor(query.cursor) if query.cursor else None
        return json_response(await page_reply(self._game, hero, after, query.limit))

    async def equip(self, request: web.Request) -> web.Response:
        hero, body = await self._own_hero(request), await read_json(request, OneItem)
        return await self._trade(hero, lambda now: plans.equip(self._game, now, body.item_id))

    async def unequip(self, request: web.Request) -> web.Response:
        hero, body = await self._own_hero(request), await read_json(request, OneItem)
        return await self._trade(hero, lambda now: plans.unequip(self._game, now, body.item_id))

    async def sell(self, request: web.Request) -> web.Response:
        hero, body = await self._own_hero(request), await read_json(request, Sale)
        key = _trade_key(request, "sell", body.key)
        return await self._trade(hero, lambda now: plans.sell(self._game, now, body.item_ids), key)

    async def give(self, request: web.Request) -> web.Response:
        hero, body = await self._own_hero(request), await read_json(request, Gift)
        text, gift = _trade_key(request, "give", body.key), (body.to, body.gold, body.item_ids)
        key = Key(text, request=gift) if text else None
        return await self._trade(hero, lambda now: plans.give(self._game, now, *gift), key)

    async def buy_potions(self, request: web.Request) -> web.Response:
        hero, body = await self._own_hero(request), await read_json(request, Purchase)
        catalog, key = self._game.catalog, _trade_key(request, "buy", body.key)
        return await self._trade(
            hero, lambda now: plans.buy_potions(catalog, now, body.potion, body.count), key
        )

    async def set_talents(self, request: web.Request) -> web.Response:
        hero, body = await self._own_hero(request), await read_json(request, Talents)
        return await self._trade(hero, lambda now: plans.set_talents(self._game, now, body.talents))

    async def away(self, request: web.Request) -> web.Response:
        summary, _ = await look_back(self._game, await self._own_hero(request))
        return json_response(summary)

    async def mark_seen(self, request: web.Request) -> web.Response:
        summary: Row = {}

        async def plan(hero: Player) -> Trade:
            nonlocal summary
            summary, seen = await look_back(self._game, hero)
            return Trade(profile=replace(profile_of(hero), seen=seen))

        await self._game.trade((await self._own_hero(request)).id, plan)
        return json_response(summary)

    @property
    def _game(self) -> Game:
        return self._server.game(ROOM_NAME)

    async def _own_hero(self, request: web.Request) -> Player:
        account = account_id(request)
        hero = await self._game.player(request.match_info["id"])
        if hero.account != account:
            raise Refused("forbidden", "this hero is someone else's")
        return hero

    async def _trade(
        self,
        hero: Player,
        plan: Callable[[Player], Trade | Awaitable[Trade]],
        key: str | Key | None = None,
    ) -> web.Response:
        await self._game.trade(hero.id, plan, key=key)
        return json_response(await hero_reply(self._game, await self._game.player(hero.id)))


def _new_profile(game: Game, wanted: NewHero) -> Profile:
    catalog = game.catalog
    hero_class = (wanted.hero_class or next(iter(catalog.classes))).strip().lower()
    if hero_class not in catalog.classes:
        raise Refused("invalid", f"the classes are {', '.join(catalog.classes)}")
    return Profile(clean_name(wanted.name), hero_class, Seen(game.now_ms()))


def _trade_key(request: web.Request, kind: str, in_body: str | None) -> str | None:
    key = request.headers.get("Idempotency-Key") if in_body is None else in_body
    if key is None:
        return None
    if not (0 < len(key) <= MAX_KEY_LENGTH and key.isprintable()):
        raise Refused("invalid", f"a key has 1 to {MAX_KEY_LENGTH} printable characters")
    return f"{kind}:{key}"
