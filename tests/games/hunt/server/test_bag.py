"""Sorting, filtering and selling a large bag."""

from urllib.parse import urlencode

import pytest

from relica import Game, Trade
from relica.games.hunt.items import build_item
from relica.games.hunt.server import bag
from tests.support.hunting import new_hero, refusal

ITEMS = 90


@pytest.fixture
async def hoarder(hunt, monkeypatch):
    """It wears one item, and has one that the game no longer knows."""
    monkeypatch.setattr(bag, "_READ_AT_ONCE", 30)
    hero, game = await new_hero(hunt), hunt.server.game("hunt")
    catalog = game.catalog
    slots, rarities, bands = map(list, (catalog.slot_bases, catalog.rarities, catalog.bands))
    drops = [
        ("drop", n, n, hero.id, slots[n % len(slots)], rarities[n // 7 % 4], bands[n // 2 % 3])
        for n in range(ITEMS)
    ]
    items = [build_item(catalog, "room", drop) for drop in drops]
    items[-1]["base"] = "lost_relic"
    for lot in (items[:50], items[50:]):
        await hunt.advance(1)
        receipt = await game.trade(hero.id, lambda _, lot=lot: Trade(new_items=lot))
        if items[0] in lot:
            await hero.post("/equip", {"itemId": receipt.new_items[0]})
    return hero


async def paged(hero, between=None, **query):
    items, cursor = [], ""
    while cursor is not None:
        page = await hero.get(f"/items?{urlencode(query | {'limit': 40, 'cursor': cursor})}")
        items, cursor = items + page["items"], page["cursor"]
        if between:
            await between(page["items"])
    return items, page["matching"]


async def test_pages_follow_each_sort_and_filter(hoarder, hunt, monkeypatch):
    items, rarities = await hoarder.items(), list(hunt.server.game("hunt").catalog.rarities)
    assert len(items) == ITEMS
    for sort, expected in {
        "newest": items,
        "oldest": items[::-1],
        "rarity": sorted(items, key=lambda item: -rarities.index(item["rarity"])),
        "level": sorted(items, key=lambda item: -item["level"]),
        "price": sorted(items, key=lambda item: -item["price"]),
        "name": sorted(items, key=lambda it: (it["name"].casefold(), it["foundMs"], it["id"])),
    }.items():
        assert await paged(hoarder, sort=sort) == (expected, ITEMS), sort

    for query, passes in (
        ({"slot": "helm"}, lambda item: item["slot"] == "helm"),
        ({"rarity": ",".join(rarities[1:3])}, lambda item: item["rarity"] in rarities[1:3]),
        ({"usable": "true"}, lambda item: item["level"] == 1 and not item["retired"]),
        ({"spare": "true"}, lambda item: not item["equipped"]),
        ({"text": " RELIC lost"}, lambda item: item["retired"]),
    ):
        expected = list(filter(passes, items))
        assert 0 < len(expected) < ITEMS
        assert await paged(hoarder, **query) == (expected, len(expected)), query

    async def sell_the_last(page):
        await hoarder.post("/sell", {"itemIds": [page[-1]["id"]]})

    await hoarder.post("/unequip", {"itemId": (await hoarder.get())["gear"][0]["id"]})
    listed, _ = await paged(hoarder, sell_the_last, sort="price")
    assert sorted(item["id"] for item in listed) == sorted(item["id"] for item in items)

    limits, read = [], Game.items
    monkeypatch.setattr(Game, "items", lambda *a, **k: limits.append(k["limit"]) or read(*a, **k))
    await hoarder.get("/items?limit=5")
    assert limits == [6]


def on_sale(items):
    cheapest = sorted(items, key=lambda item: (item["price"], item["id"]))
    return [{key: item[key] for key in ("id", "name", "rarity", "price")} for item in cheapest]


async def test_a_bulk_sale_takes_just_what_was_shown(hoarder, hunt, monkeypatch):
    items, game = await hoarder.items(), hunt.server.game("hunt")
    spare = [item for item in items if item["rarity"] == "common" and not item["equipped"]]
    assert await hoarder.get("/sale?rarity=common") == {"items": on_sale(spare), "more": 0}

    ids = [item["id"] for item in spare]
    late = (await game.find_items(hoarder.id, ids[:1]))[0].data
    await game.trade(hoarder.id, lambda _: Trade(new_items=[late]))
    for _ in range(2):
        sold = await hoarder.post("/sell", {"itemIds": ids, "key": "clear-out"})
        assert sold["gold"] == sum(item["price"] for item in spare) > 0
    assert await refusal(hoarder.post("/sell", {"itemIds": ids})) == "not_found"
    left = [item for item in await hoarder.items() if not item["equipped"]]
    assert len(left) == ITEMS - len(spare)

    monkeypatch.setattr(bag, "LARGEST_SALE", 10)
    assert await hoarder.get("/sale") == {"items": on_sale(left)[:10], "more": len(left) - 10}


async def test_the_largest_sale_fits_in_a_request(hunt):
    hero = await new_hero(hunt)
    longest = [f"{'r' * 12}:{10**9}:{10**9 + n}#0" for n in range(bag.LARGEST_SALE)]
    assert await refusal(hero.post("/sell", {"itemIds": longest})) == "not_found"
