"""The hunt's HTTP routes: who is asking, for what, and which plan or reply answers it."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import msgspec
from aiohttp import hdrs, web

from relica import Game, Key, Player, Server, Trade
from relica.games.hunt import Catalog
from relica.games.hunt.server import away, bag, gifts, plans, requests
from relica.games.hunt.server.holdings import Profile, Seen, starting_balances
from relica.games.hunt.server.names import clean_name
from relica.games.hunt.server.replies import card_reply, hero_reply, leaderboard_reply, room_reply
from relica.games.hunt.server.room import LEADERBOARD, ROOM_NAME
from relica.games.hunt.server.tables import forgetting
from relica.server import account_id, json_response, read_json
from relica.sim import Refused

MAX_HEROES = 8
MAX_KEY_LENGTH = 64
KEY_SECONDS = 30 * 86_400

T = TypeVar("T")


class _Change(NamedTuple):
    """A route that changes a hero in one trade. Its `kind` is saved as a part of each key."""

    kind: str
    shape: type[requests.Change]
    plan: Callable[[Game, Player, Any], Trade | Awaitable[Trade]]


_CHANGES = {
    "equip": _Change("equip", requests.OneItem, plans.equip),
    "unequip": _Change("unequip", requests.OneItem, plans.unequip),
    "sell": _Change("sell", requests.Sale, plans.sell),
    "give": _Change("give", requests.Gift, gifts.give),
    "gifts/seen": _Change("gifts", requests.GiftsSeen, gifts.mark_seen),
    "potions": _Change("buy", requests.Purchase, plans.buy_potions),
    "talents": _Change("talents", requests.Talents, plans.set_talents),
    "talents/learn": _Change("learn", requests.Lesson, plans.learn_talent),
}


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
        routes.get("/api/cards/{id}")(self.card)
        routes.post("/api/heroes")(self.create_hero)
        routes.get("/api/heroes")(self.heroes)
        routes.get("/api/heroes/{id}")(self.hero)
        routes.post("/api/heroes/{id}/delete")(self.delete_hero)
        routes.get("/api/heroes/{id}/items")(self.items)
        routes.get("/api/heroes/{id}/sale")(self.sale)
        routes.get("/api/heroes/{id}/gifts")(self.gifts)
        routes.post("/api/heroes/{id}/watching")(self.watching)
        routes.get("/api/heroes/{id}/away")(self.away)
        routes.post("/api/heroes/{id}/away/seen")(self.mark_seen)
        for path, change in _CHANGES.items():
            routes.post(f"/api/heroes/{{id}}/{path}")(partial(self._change, change))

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
        query = _query(request, requests.LeaderboardQuery)
        page = await self._game.leaderboard(
            LEADERBOARD,
            player=query.hero_id,
            around=query.around,
            offset=query.offset,
            limit=query.limit,
        )
        return json_response(leaderboard_reply(self._game.catalog, page))

    async def card(self, request: web.Request) -> web.Response:
        account_id(request)
        return json_response(card_reply(self._game.catalog, await self._named_hero(request)))

    async def create_hero(self, request: web.Request) -> web.Response:
        game, account = self._game, account_id(request)
        wanted = await read_json(request, requests.NewHero)
        profile, balances = _new_profile(game, wanted), starting_balances(game.catalog)
        try:
            hero = await game.create_player(
                account, profile, balances=balances, limit=MAX_HEROES, key=_key_in(request, wanted)
            )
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

    async def delete_hero(self, request: web.Request) -> web.Response:
        with suppress(_NoSuchHero), _of_heroes():  # A repeat finds it gone.
            hero = await self._own_hero(request)
            await read_json(request, requests.Change)
            await self._game.delete_player(hero.id, sql=forgetting(hero.id))
        return await self.heroes(request)

    async def items(self, request: web.Request) -> web.Response:
        hero, query = await self._own_hero(request), _query(request, bag.PageQuery)
        return json_response(await bag.page_reply(self._game, hero, query))

    async def sale(self, request: web.Request) -> web.Response:
        hero, wanted = await self._own_hero(request), _query(request, bag.Filter)
        return json_response(await bag.sale_reply(self._game, hero, wanted))

    async def gifts(self, request: web.Request) -> web.Response:
        hero = await self._own_hero(request)
        return json_response({"gifts": await gifts.received(self._game, hero)})

    async def watching(self, request: web.Request) -> web.Response:
        hero = await self._own_hero(request)
        reply = await hero_reply(self._game, hero)
        # The totals of a room that is out of reach are older than the mark would say.
        if hero.room_id is None or reply["tick"] is not None:
            await away.note_watching(self._game, hero)
        return json_response(reply)

    async def away(self, request: web.Request) -> web.Response:
        summary, _ = await away.look_back(self._game, await self._own_hero(request))
        return json_response(summary)

    async def mark_seen(self, request: web.Request) -> web.Response:
        game, hero = self._game, await self._own_hero(request)
        key = _trade_key(request, "seen", await read_json(request, requests.Change))
        receipt = await game.trade(hero.id, lambda now: away.dismiss(game, now), key=key)
        return json_response(receipt.result)

    @property
    def _game(self) -> Game:
        return self._server.game(ROOM_NAME)

    async def _named_hero(self, request: web.Request) -> Player:
        with _of_heroes():
            return await self._game.player(request.match_info["id"])

    async def _own_hero(self, request: web.Request) -> Player:
        account, hero = account_id(request), await self._named_hero(request)
        if hero.account != account:
            raise Refused("forbidden", "this hero is someone else's")
        return hero

    async def _change(self, change: _Change, request: web.Request) -> web.Response:
        """A repeat too is answered with the hero as it is now."""
        hero, body = await self._own_hero(request), await read_json(request, change.shape)
        key = _trade_key(request, change.kind, body)
        with _of_heroes():
            await self._game.trade(hero.id, lambda now: change.plan(self._game, now, body), key=key)
        return json_response(await hero_reply(self._game, await self._named_hero(request)))


class _NoSuchHero(Refused):
    """A hero that never was, or has been deleted."""


@contextmanager
def _of_heroes() -> Iterator[None]:
    """Relica speaks of players."""
    try:
        yield
    except Refused as refusal:
        if refusal.reason == "not_found" and "player" in str(refusal):
            raise _NoSuchHero("not_found", "there is no such hero") from None
        raise


def _query(request: web.Request, shape: type[T]) -> T:
    return msgspec.convert(dict(request.query), shape, strict=False)


def _new_profile(game: Game, wanted: requests.NewHero) -> Profile:
    catalog = game.catalog
    hero_class = (wanted.hero_class or next(iter(catalog.classes))).strip().lower()
    if hero_class not in catalog.classes:
        raise Refused("invalid", f"the classes are {', '.join(catalog.classes)}")
    return Profile(clean_name(wanted.name), hero_class, Seen(game.now_ms()))


def _key_in(request: web.Request, body: requests.Change) -> str | None:
    key = request.headers.get("Idempotency-Key") if body.key is None else body.key
    if not (key is None or (0 < len(key) <= MAX_KEY_LENGTH and key.isprintable())):
        raise Refused("invalid", f"a key has 1 to {MAX_KEY_LENGTH} printable characters")
    return key


def _trade_key(request: web.Request, kind: str, body: requests.Change) -> Key | None:
    if (text := _key_in(request, body)) is None:
        return None
    is_gift = isinstance(body, requests.Gift)
    asked = msgspec.structs.replace(body, key=None) if is_gift else None
    return Key(f"{kind}:{text}", request=asked, seconds=KEY_SECONDS)
