"""Gifts between heroes, and the list in which the receiver sees who sent what."""

from msgspec import json
from msgspec.structs import replace

from relica import Game, Player, Sql, Trade
from relica.games.hunt.constants import Row
from relica.games.hunt.server.holdings import (
    GIFTS_RECEIVED,
    GOLD,
    GOLD_FROM_SALES,
    GOLD_SPENT,
    held,
    profile_of,
)
from relica.games.hunt.server.loadout import label
from relica.games.hunt.server.plans import require_gold, spare_items
from relica.games.hunt.server.requests import Gift, GiftsSeen
from relica.sim import Refused

_LISTED = 50
_NAMED_ITEMS = 5

# A trade has locked its players by now, so gifts to one hero are numbered one at a time.
_LATEST = "(SELECT COALESCE(max(number), 0) FROM hunt_gifts WHERE hero_id = $1)"
_ADD = f"INSERT INTO hunt_gifts VALUES ($1, {_LATEST} + 1, $2, $3, $4)"
_TRIM = f"DELETE FROM hunt_gifts WHERE hero_id = $1 AND number <= {_LATEST} - {_LISTED}"
_READ = """SELECT number, giver_id, giver_name, contents FROM hunt_gifts WHERE hero_id = $1
    ORDER BY number DESC"""


async def give(game: Game, hero: Player, asked: Gift) -> Trade:
    to, gold, item_ids = asked.to, asked.gold, asked.item_ids
    if not (gold or item_ids):
        raise Refused("invalid", "a gift needs some gold or an item")
    if to == hero.id:
        raise Refused("invalid", "a gift is for another hero")
    items = await spare_items(game, hero, item_ids, "giving it away")
    require_gold(hero, gold)
    names = [label(game.catalog, item)["name"] for item in items[:_NAMED_ITEMS]]
    contents = {"atMs": game.now_ms(), "gold": gold, "items": len(items), "itemNames": names}
    note = Sql(_ADD, to, hero.id, profile_of(hero).name, json.encode(contents).decode())
    return Trade(
        balances={GOLD_SPENT: gold},
        pay={to: {GOLD: gold}},
        give=dict.fromkeys(item_ids, to),
        others={to: Trade(balances={GOLD_FROM_SALES: gold, GIFTS_RECEIVED: 1})},
        sql=[note, Sql(_TRIM, to)],
        reason="Gift",
    )


def mark_seen(game: Game, hero: Player, asked: GiftsSeen) -> Trade:
    profile = profile_of(hero)
    seen = max(profile.gifts_seen, min(asked.up_to, held(hero, GIFTS_RECEIVED)))
    return Trade(profile=replace(profile, gifts_seen=seen))


async def received(game: Game, hero: Player) -> list[Row]:
    seen = profile_of(hero).gifts_seen
    return [
        {"number": number, "from": giver_id and {"id": giver_id, "name": name}}
        | json.decode(contents)
        | {"seen": number <= seen}
        for number, giver_id, name, contents in await game.sql(_READ, hero.id)
    ]
