"""A hero's items: sorted, filtered, and in pages that neither repeat nor skip as it changes."""

import heapq
import re
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct, json

from relica import Game, Item, Player
from relica.games.hunt import Catalog
from relica.games.hunt.constants import Row
from relica.games.hunt.server.holdings import level_of, profile_of
from relica.games.hunt.server.loadout import label
from relica.games.hunt.server.replies import item_reply
from relica.sim import Refused

BAG_CAPACITY = 200
LONGEST_PAGE = 200
LARGEST_SALE = 1500
"""That many ids fit in a request."""

_READ_AT_ONCE = 500
_CURSOR = re.compile(r"(?:[0-9a-f]{2}){1,500}")  # In hex, since an item's id has a #.

_Word = Annotated[str, Meta(max_length=200)]
_Place = tuple[int, str, int, str]
"""Where an item comes: by a figure, by a name, and then by when it was found and its id."""


class Filter(Struct):
    """Which items of a bag are wanted."""

    slot: _Word = ""
    rarity: _Word = ""
    usable: bool = False
    spare: bool = False
    text: _Word = ""


class PageQuery(Filter):
    """Which page of those to show."""

    sort: Literal["newest", "oldest", "rarity", "level", "price", "name"] = "newest"
    limit: Annotated[int, Meta(ge=1, le=LONGEST_PAGE)] = 50
    cursor: str = ""


class _Tag(NamedTuple):
    """What an item is sorted and filtered by."""

    name: str
    slot: str | None
    rarity: int
    level: int
    price: int


_PLACES: dict[str, Callable[[_Tag], tuple[int, str]]] = {
    "newest": lambda tag: (0, ""),
    "oldest": lambda tag: (0, ""),
    "rarity": lambda tag: (tag.rarity, ""),
    "level": lambda tag: (tag.level, ""),
    "price": lambda tag: (tag.price, ""),
    "name": lambda tag: (0, tag.name),
}
_RISING = ("oldest", "name")


async def page_reply(game: Game, hero: Player, query: PageQuery) -> Row:
    after, count = _read_cursor(query), await game.count_items(hero.id)
    if query == PageQuery(limit=query.limit, cursor=query.cursor):  # As Relica keeps them.
        items = await game.items(hero.id, after=after and after[2:], limit=query.limit + 1)
        placed, matching = [((0, "", item.found_ms, item.id), item) for item in items], count
    else:
        placed, matching = await _sorted_page(game, hero, query, after)
    page, profile = placed[: query.limit], profile_of(hero)
    return {
        "items": [item_reply(game.catalog, profile, item) for _, item in page],
        "cursor": json.encode((query.sort, page[-1][0])).hex() if placed[query.limit :] else None,
        "count": count,
        "matching": matching,
        "capacity": BAG_CAPACITY,
        "overflow": max(count - BAG_CAPACITY, 0),
    }


async def _sorted_page(
    game: Game, hero: Player, query: PageQuery, after: _Place | None
) -> tuple[list[tuple[_Place, Item]], int]:
    """The page and the item after it, and how many match in all."""
    is_rising, matching = query.sort in _RISING, 0
    first = heapq.nsmallest if is_rising else heapq.nlargest
    placed: list[tuple[_Place, Item]] = []
    async for matches in _matches(game, hero, query):
        matching += len(matches)
        for item, tag in matches:
            place = (*_PLACES[query.sort](tag), item.found_ms, item.id)
            if after is None or (place > after if is_rising else place < after):
                placed.append((place, item))
        placed = first(query.limit + 1, placed, key=lambda one: one[0])
    return placed, matching


async def sale_reply(game: Game, hero: Player, wanted: Filter) -> Row:
    """The items for a bulk sale, so that what drops while the player decides is not sold unseen."""
    cheapest: list[tuple[int, str, Item]] = []
    matching = 0
    async for matches in _matches(game, hero, msgspec.structs.replace(wanted, spare=True)):
        matching += len(matches)
        cheapest += [(tag.price, item.id, item) for item, tag in matches]
        cheapest = sorted(cheapest)[:LARGEST_SALE]
    items = [
        {"id": item.id, "name": label(game.catalog, item)["name"]}
        | {"rarity": item.data["rarity"], "price": price}
        for price, _, item in cheapest
    ]
    return {"items": items, "more": matching - len(items)}


async def _matches(
    game: Game, hero: Player, wanted: Filter
) -> AsyncIterator[list[tuple[Item, _Tag]]]:
    """A few hundred at a time, so that a huge bag neither stalls the server nor fills memory."""
    passes, after = _test_for(game.catalog, hero, wanted), None
    while True:
        items = await game.items(hero.id, after=after, limit=_READ_AT_ONCE)
        tagged = ((item, _tag(game.catalog, item)) for item in items)
        yield [(item, tag) for item, tag in tagged if passes(item, tag)]
        if len(items) < _READ_AT_ONCE:
            return
        after = items[-1].found_ms, items[-1].id


def _test_for(catalog: Catalog, hero: Player, wanted: Filter) -> Callable[[Item, _Tag], bool]:
    slot, rarities = wanted.slot, {*wanted.rarity.split(",")} - {""}
    if slot and slot not in catalog.slot_bases:
        raise Refused("invalid", f"the slots are {', '.join(catalog.slot_bases)}")
    if rarities - catalog.rarities.keys():
        raise Refused("invalid", f"the rarities are {', '.join(catalog.rarities)}")
    worn = set(profile_of(hero).gear if wanted.spare else ())
    level, words = level_of(catalog, hero), wanted.text.casefold().split()

    def passes(item: Item, tag: _Tag) -> bool:
        return (
            (not slot or tag.slot == slot)
            and (not rarities or item.data["rarity"] in rarities)
            and (not wanted.usable or (tag.slot is not None and tag.level <= level))
            and item.id not in worn
            and all(word in tag.name for word in words)
        )

    return passes


def _tag(catalog: Catalog, item: Item) -> _Tag:
    facts, rarity = label(catalog, item), catalog.rarities.get(item.data["rarity"])
    rank = rarity["index"] if rarity else -1
    return _Tag(facts["name"].casefold(), facts["slot"], rank, facts["level"], facts["price"])


def _read_cursor(query: PageQuery) -> _Place | None:
    if not query.cursor:
        return None
    if _CURSOR.fullmatch(query.cursor):
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            sort, place = json.decode(bytes.fromhex(query.cursor), type=tuple[str, _Place])
            if sort == query.sort and 0 <= place[2] < 2**62 and place[3].isprintable():
                return place
    raise Refused("invalid", "the cursor must be one that a page with this sort gave")
