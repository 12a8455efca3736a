"""Granting and taking back from outside any server. Each is a trade like any other.

Rooms only add to what a player holds, and every trade checks the player's revision, so this is safe
beside a live server.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from relica.durable.errands import bounded_json, checked_name
from relica.durable.keys import receipt_in, record_of, scoped
from relica.durable.surroundings import Surroundings
from relica.durable.terms import LONGEST_REASON, MOST_ITEMS, checked_amounts
from relica.durable.trade import Key, Receipt
from relica.sim import Refused
from relica.sim.plain import MAX_DIGITS, MAX_INT
from relica.store import Database
from relica.store.commits import commit_deals
from relica.store.database import RolledBack
from relica.store.deals import Deal, PlayerChange
from relica.store.keys import read_keys
from relica.store.players import as_stored_player, read_items, read_player_rows

_ATTEMPTS = 32


class Adjustment(NamedTuple):
    """What support does to a player."""

    wallet: str
    player_id: str
    reason: str
    balances: Mapping[str, int]
    new_items: Sequence[Any] = ()
    spend_items: Sequence[str] = ()


def check_adjustment(adjustment: Adjustment) -> None:
    checked_name("a reason", adjustment.reason, LONGEST_REASON)
    checked_amounts(adjustment.balances)
    if len(adjustment.new_items) + len(adjustment.spend_items) > MOST_ITEMS:
        raise Refused("too_large", f"a trade may have up to {MOST_ITEMS} items")


async def adjust(
    database: Database, adjustment: Adjustment, key_text: str | None, result: Any = None
) -> Receipt:
    """With no key, it is its own: the very same adjustment is made only once."""
    check_adjustment(adjustment)
    key = scoped(Key("support", request=adjustment), adjustment.player_id)
    text = key.request if key_text is None else checked_name("a key", key_text)
    key, surroundings = key._replace(text=f"support:{text}"), Surroundings("")
    for _ in range(_ATTEMPTS):
        # The player first: if another run commits after that, this one is outdated.
        revision, refusal = await check_means(database, adjustment)
        now_ms, deal_id = surroundings.clock.wall_ms(), surroundings.new_id()
        for record in (await read_keys(database, [(key.scopes[0], key.text)])).values():
            return receipt_in(record, key)
        if refusal:
            raise refusal
        made = {
            f"{deal_id}#{index}": bounded_json("an item", item)
            for index, item in enumerate(adjustment.new_items)
        }
        change = PlayerChange(
            *(adjustment.player_id, revision, adjustment.balances, adjustment.spend_items),
            gained=made,
        )
        receipt = Receipt(deal_id, result, list(made))
        record = record_of(key, receipt, now_ms)
        deal = Deal(deal_id, changes=[change], key=record, reason=adjustment.reason)
        with suppress(RolledBack):
            if await commit_deals(database, [deal], now_ms) == [True]:
                return receipt
    raise Refused("busy", "the player keeps changing; try again")


async def check_means(database: Database, adjustment: Adjustment) -> tuple[int, Refused | None]:
    """The player's revision, and why the adjustment cannot be made at it."""
    wallet, player_id = adjustment.wallet, adjustment.player_id
    if not (row := (await read_player_rows(database, wallet, [player_id])).get(player_id)):
        raise Refused("not_found", "there is no such player")
    player = as_stored_player(row, wallet).player
    for name, amount in adjustment.balances.items():
        if (held := player.balances.get(name, 0)) + amount < 0:
            return 0, Refused("not_enough", f"the player has only {held} {name}")
        if amount > 0 and held + amount > MAX_INT:
            return 0, Refused("too_large", f"a balance may have up to {MAX_DIGITS} digits")
    held_items = {item.id for item in await read_items(database, player_id, adjustment.spend_items)}
    for item_id in adjustment.spend_items:
        if item_id not in held_items:
            return 0, Refused("not_found", f"the player does not hold the item {item_id!r}")
    return player.revision, None
