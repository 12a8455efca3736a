"""What a game's `settle` turns effects into."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct, json

from relica._core.crediting import Crediting
from relica.sim import Event, event_id
from relica.sim.plain import find_unencodable

GivenItem = tuple[str, str, int, int, str]
"""Its id, its player, the tick and number of its effect, and its JSON."""

_ENDS_THE_TRANSACTION = re.compile(
    r"(?:\s|--[^\n]*\n|/\*.*?\*/)*+(abort|begin|commit|end|rollback(?!.*\bto\b))\b",
    re.IGNORECASE | re.DOTALL,
)


class Earnings(Struct):
    """What some effects of one room pay. All of it is written in one commit, exactly once."""

    credits: dict[tuple[str, str], int] = {}  # By player and balance.
    items: list[GivenItem] = []
    statements: list[tuple[str, tuple[Any, ...]]] = []
    released: list[str] = []
    first_statement_tick: int | None = None

    @property
    def rows(self) -> int:
        return len(self.credits) + len(self.items) + len(self.statements) + len(self.released)

    def payees(self) -> set[str]:
        return {player for player, _ in self.credits} | {item[1] for item in self.items}

    def add(self, later: "Earnings") -> None:
        for key, amount in later.credits.items():
            self.credits[key] = self.credits.get(key, 0) + amount
        self.items += later.items
        self.statements += later.statements
        self.released += later.released
        if self.first_statement_tick is None:
            self.first_statement_tick = later.first_statement_tick


class Payout(Crediting):
    """What `settle` pays with. `catalog` is the one under which the effect happened."""

    __slots__ = ("_earnings", "_given", "_given_for", "catalog", "room_id")

    def __init__(self, room_id: str, catalog: Any, earnings: Earnings) -> None:
        super().__init__(earnings.credits)
        self.room_id = room_id
        self.catalog = catalog
        self._earnings = earnings
        self._given_for: Event = ()
        self._given = 0

    def give(self, player: str, item: Any) -> None:
        """Give an item, as JSON data. Its id is the effect's id, `#` and its index there."""
        effect = self.effect
        index = self._given if self._given_for is effect else 0
        try:
            data = json.encode(item).decode()
        except TypeError as error:
            raise TypeError(find_unencodable("item", item, json.encode)) from error
        item_id = f"{event_id(self.room_id, effect)}#{index}"
        self._earnings.items.append((item_id, player, effect[1], effect[2], data))
        self._given_for, self._given = effect, index + 1

    def execute(self, sql: str, *params: Any) -> None:
        """Write to the game's own tables. Placeholders are `$1`, `$2`, … on both databases."""
        if found := _ENDS_THE_TRANSACTION.match(sql):
            raise ValueError(
                f"payout.execute cannot {found[1].upper()}: it runs inside a transaction of "
                "Relica's, which commits many rooms"
            )
        earnings = self._earnings
        if not earnings.statements:
            earnings.first_statement_tick = self.effect[1]
        earnings.statements.append((sql, params))

    def release(self, player: str) -> None:
        """Free the seat of a player whom the simulation itself has sent away."""
        self._earnings.released.append(player)


Settle = Callable[[Event, Payout], None]
