"""What a game's `settle` turns effects into."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import json

from relica.sim import Event, event_id
from relica.sim.plain import find_unencodable


class Payout:
    """Collects what one room pays in one commit. All of it is written together, exactly once."""

    __slots__ = ("_credits", "_effect", "_items", "_released", "_statements", "catalog", "room_id")

    def __init__(self, room_id: str, catalog: Any) -> None:
        self.room_id = room_id
        self.catalog = catalog
        self._credits: dict[tuple[str, str], int] = {}
        self._items: list[tuple[str, str, Event, str]] = []
        self._statements: list[tuple[str, tuple[Any, ...]]] = []
        self._released: list[str] = []
        self._effect: Event = ()

    def credit(self, player: str, name: str, amount: int) -> None:
        """Add to one of a player's balances."""
        if type(amount) is not int or amount < 0:
            raise ValueError(
                f"a credit of {name} must be an integer of 0 or more, not {amount!r}; "
                "spend with a Trade, which can be refused"
            )
        if amount:
            key = (player, name)
            self._credits[key] = self._credits.get(key, 0) + amount

    def give(self, player: str, item: Any) -> None:
        """Give an item, as JSON data. Its id is the effect's id, `#` and its index there."""
        index = 0
        if self._items and self._items[-1][2] is self._effect:
            index = int(self._items[-1][0].rpartition("#")[2]) + 1
        item_id = f"{event_id(self.room_id, self._effect)}#{index}"
        try:
            data = json.encode(item).decode()
        except TypeError as error:
            raise TypeError(find_unencodable("item", item, json.encode)) from error
        self._items.append((item_id, player, self._effect, data))

    def execute(self, sql: str, *params: Any) -> None:
        """Write to the game's own tables. Placeholders are `$1`, `$2`, … on both databases."""
        self._statements.append((sql, params))

    def release(self, player: str) -> None:
        """Free the seat of a player whom the simulation itself has sent away."""
        self._released.append(player)


Settle = Callable[[Event, Payout], None]


def settle_all(settle: Settle, effects: Iterable[Event], payout: Payout) -> Payout:
    for effect in effects:
        payout._effect = effect
        settle(effect, payout)
    return payout
