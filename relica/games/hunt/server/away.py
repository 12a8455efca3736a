"""What a hero did while its player was away: today's totals less those last seen."""

import heapq

from relica import Game, Item, Player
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


async def look_back(game: Game, hero: Player) -> tuple[Row, Seen]:
    """The summary, and the mark to save so that the next one starts where it ends."""
    catalog, profile = game.catalog, profile_of(hero)
    then = profile.seen
    finds = await _finds_after(game, hero, then.newest_item_ms)
    newest_item_ms = finds[0].found_ms if finds else then.newest_item_ms
    now = Seen(game.now_ms(), gold_earned(hero), held(hero, XP), held(hero, DEATHS), newest_item_ms)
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
