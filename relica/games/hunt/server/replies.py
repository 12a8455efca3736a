"""Heroes, items and rooms as clients see them."""

import asyncio

import msgspec

from relica import Game, Item, LeaderboardPage, Player, Standing, StoreUnavailable
from relica.games.hunt import Catalog
from relica.games.hunt.constants import SEATS, WORLD_ROW, Row
from relica.games.hunt.heroes import hero_stats, level_for_xp, talent_points, unlocked_zones
from relica.games.hunt.server.holdings import (
    GIFTS_RECEIVED,
    GOLD,
    XP,
    Profile,
    held,
    level_of,
    potions_in_town,
    profile_of,
)
from relica.games.hunt.server.loadout import appraise, class_in_force, loadout_in_force
from relica.games.hunt.server.room import live_hunt
from relica.games.hunt.views import HERO_FIELDS, WORLD_FIELDS
from relica.sim import Refused, View

ROOM_WAIT_SECONDS = 2.0

_FROM_THE_ROOM = ("seat", "hp", "health", "stamina", "auto", "chests", "potions")
_NOT_LIVE = dict.fromkeys(("zone", "tick", "untilTick", *_FROM_THE_ROOM))
_GONE = ("no_such_room", "room_finished")


def item_reply(catalog: Catalog, profile: Profile, item: Item) -> Row:
    facts = appraise(catalog, item, class_in_force(catalog, profile))
    return {"id": item.id, "foundMs": item.found_ms, **facts, "equipped": item.id in profile.gear}


async def hero_reply(game: Game, hero: Player) -> Row:
    catalog, profile = game.catalog, profile_of(hero)
    level, xp = level_of(catalog, hero), held(hero, XP)
    worn = await game.find_items(hero.id, profile.gear)
    loadout = loadout_in_force(catalog, profile, level, worn)
    stats = hero_stats(catalog, loadout.hero_class, xp, loadout.talents, loadout.gear)
    del stats["level"]
    return {
        "id": hero.id,
        "name": profile.name,
        "class": loadout.hero_class,
        "level": level,
        "xp": xp,
        "gold": held(hero, GOLD),
        "roomId": hero.room_id,
        "private": await game.is_private(hero.room_id) if hero.room_id else None,
        "unseenGifts": held(hero, GIFTS_RECEIVED) - profile.gifts_seen,
        "zones": unlocked_zones(catalog, level),
        "stats": stats,
        "talents": loadout.talents,
        "talentPoints": talent_points(catalog, level),
        "gear": [item_reply(catalog, profile, item) for item in worn],
        **_NOT_LIVE,
        **await _whereabouts(game, hero),
    }


async def _whereabouts(game: Game, hero: Player) -> Row:
    if hero.room_id is None:
        return {"status": "town", "potions": potions_in_town(game.catalog, hero)}
    try:
        async with asyncio.timeout(ROOM_WAIT_SECONDS):
            hunt = await live_hunt(game, hero.room_id)
    except (StoreUnavailable, Refused, TimeoutError):  # What is saved is still true.
        return {"status": "hunting"}
    live = hunt.hero_status(hero.id)
    if live is None:  # It has left since it was read.
        return {"status": "hunting"}
    return {
        "status": live["status"],
        "zone": _zone(hunt.view()),
        "tick": hunt.tick,
        "untilTick": live["until_tick"],
        **{field: live[field] for field in _FROM_THE_ROOM},
    }


def card_reply(catalog: Catalog, hero: Player) -> Row:
    """What any player may know of a hero."""
    profile = profile_of(hero)
    card = {"id": hero.id, "name": profile.name, "class": class_in_force(catalog, profile)}
    return card | {"level": level_of(catalog, hero)}


def leaderboard_reply(catalog: Catalog, page: LeaderboardPage) -> Row:
    def ranked(line: Standing) -> Row:
        profile = msgspec.convert(line.profile, Profile)
        return {
            "rank": line.rank,
            "id": line.player_id,
            "name": profile.name,
            "class": class_in_force(catalog, profile),
            "level": level_for_xp(catalog, line.score),
            "xp": line.score,
        }

    heroes, own = list(map(ranked, page.standings)), page.own and ranked(page.own)
    return {"heroes": heroes, "hero": own, "total": page.total, "asOfMs": page.as_of_ms}


async def room_reply(game: Game, room_id: str) -> Row:
    try:
        hunt = await live_hunt(game, room_id)
    except Refused as refusal:
        if refusal.reason in _GONE:
            raise Refused("not_found", "that hunt has ended") from None
        raise
    view = hunt.view()
    zone = _zone(view)
    heroes = [_seated(seat, view) for seat in range(SEATS) if seat in view]
    return {
        "id": room_id,
        "zone": zone,
        "level": hunt.catalog.zones[zone]["level"],
        "tick": hunt.tick,
        "freeSeats": SEATS - len(heroes),
        "heroes": heroes,
        "private": await game.is_private(room_id),
    }


def _seated(seat: int, view: View) -> Row:
    row = dict(zip(HERO_FIELDS, view[seat], strict=True))
    return {"seat": seat} | {key: row[key] for key in ("id", "name", "class", "level", "status")}


def _zone(view: View) -> str:
    return str(view[WORLD_ROW][WORLD_FIELDS.index("zone")])
