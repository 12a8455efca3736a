"""What a hero did while its player was away: today's totals less those last seen."""

import heapq

from msgspec import json

from relica import Game, Item, Player, Sql, Trade
from relica.games.hunt import Catalog
from relica.games.hunt.constants import Row
from relica.games.hunt.heroes import level_for_xp
from relica.games.hunt.server.holdings import (
    DEATHS,
    XP,
    Seen,
    gold_earned,
    held,
    level_of,
    profile_of,
)
from relica.games.hunt.server.replies import item_reply

_BEST_FINDS = 5
_PAGE = 200
_MOST_PAGES = 10

_READ_MARK = "SELECT seen FROM hunt_marks WHERE hero_id = $1"
_SAVE_MARK = """INSERT INTO hunt_marks VALUES ($1, $2, $3)
    ON CONFLICT (hero_id) DO UPDATE SET at_ms = excluded.at_ms, seen = excluded.seen
    WHERE hunt_marks.at_ms <= excluded.at_ms"""


async def note_watching(game: Game, hero: Player) -> None:
    """One row, and no trade, so that it never makes a command or a purchase wait or start over."""
    newest = await game.items(hero.id, limit=1)
    mark = _saving(hero, _totals(game, hero, newest[0].found_ms if newest else 0))
    await game.sql(mark.statement, *mark.params)


async def dismiss(game: Game, hero: Player) -> Trade:
    """Its result is the summary that it clears."""
    summary, now = await look_back(game, hero)
    return Trade(sql=[_saving(hero, now)], result=summary)


async def look_back(game: Game, hero: Player) -> tuple[Row, Seen]:
    """The summary, and the mark to save so that the next one starts where it ends."""
    catalog, profile = game.catalog, profile_of(hero)
    marks = await game.sql(_READ_MARK, hero.id)
    then = json.decode(marks[0][0], type=Seen) if marks else profile.seen
    if then.xp > held(hero, XP):  # Another tab has left a mark since the hero was read.
        hero = await game.player(hero.id)
    finds = await _finds_after(game, hero, then.newest_item_ms)
    now = _totals(game, hero, finds[0].found_ms if finds else then.newest_item_ms)
    best = heapq.nlargest(_BEST_FINDS, finds, key=lambda item: _worth(catalog, item))
    summary = {
        "awayMs": max(now.at_ms - then.at_ms, 0),
        "gold": now.gold - then.gold,
        "xp": now.xp - then.xp,
        "levels": level_of(catalog, hero) - level_for_xp(catalog, then.xp),
        "deaths": now.deaths - then.deaths,
        "items": await game.count_items(hero.id, since_ms=then.newest_item_ms + 1),
        "best": [item_reply(catalog, profile, item) for item in best],
    }
    return summary, now


def _totals(game: Game, hero: Player, newest_ms: int) -> Seen:
    return Seen(game.now_ms(), gold_earned(hero), held(hero, XP), held(hero, DEATHS), newest_ms)


def _saving(hero: Player, seen: Seen) -> Sql:
    return Sql(_SAVE_MARK, hero.id, seen.at_ms, json.encode(seen).decode())


async def _finds_after(game: Game, hero: Player, after_ms: int) -> list[Item]:
    finds: list[Item] = []
    for _ in range(_MOST_PAGES):
        last = (finds[-1].found_ms, finds[-1].id) if finds else None
        page = await game.items(hero.id, after=last, limit=_PAGE)
        fresh = [item for item in page if item.found_ms > after_ms]
        finds += fresh
        if len(fresh) < _PAGE:
            break
    return finds


def _worth(catalog: Catalog, item: Item) -> tuple[int, int]:
    rarity, band = catalog.rarities.get(item.data["rarity"]), catalog.bands.get(item.data["band"])
    return (rarity["index"], band["index"]) if rarity and band else (-1, -1)
