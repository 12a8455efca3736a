"""What a game's `settle` turns effects into."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from relica._core.crediting import Crediting
from relica.durable.boards import Leaderboard, score_key
from relica.durable.errands import Job, Message, as_errand, as_json
from relica.sim import TICK_MS, Event, Refused, Simulation, event_id
from relica.store.deals import Errand, Scores
from relica.store.ledger import ID_LENGTH
from relica.store.scores import note_score

GivenItem = tuple[str, str, int, int, str]
"""Its id, its player, the tick and number of its effect, and its JSON."""

_ENDS_THE_TRANSACTION = re.compile(
    r"(?:\s|--[^\n]*\n|/\*.*?\*/)*+(abort|begin|commit|end|rollback(?!.*\bto\b))\b",
    re.IGNORECASE | re.DOTALL,
)


def check_statement(user: str, sql: str) -> None:
    if found := _ENDS_THE_TRANSACTION.match(sql):
        raise ValueError(
            f"{user} cannot {found[1].upper()}: it runs inside a transaction of "
            "Relica's, which commits many rooms"
        )


class Earnings(Struct):
    """What some effects of one room pay. All of it is written in one commit, exactly once."""

    credits: dict[tuple[str, str], int] = {}  # By player and balance.
    items: list[GivenItem] = []
    scores: Scores = {}
    statements: list[tuple[str, tuple[Any, ...]]] = []
    released: list[str] = []
    errands: list[Errand] = []
    first_statement_tick: int | None = None
    last_tick: int | None = None
    """That of the effect which ends the room."""

    @property
    def rows(self) -> int:
        paid = len(self.credits) + len(self.items) + len(self.scores) + len(self.statements)
        return paid + len(self.released) + len(self.errands) + (self.last_tick is not None)

    def payees(self) -> set[str]:
        return {player for player, _ in self.credits} | {item[1] for item in self.items}

    def outsiders(self, seated: tuple[str, ...]) -> list[str]:
        """Those that it names and that have no seat, who must be shown to exist."""
        return sorted(
            self.payees().union(key[0] for key in self.scores).difference(seated), key=str
        )

    def add(self, later: "Earnings") -> None:
        for key, amount in later.credits.items():
            self.credits[key] = self.credits.get(key, 0) + amount
        for scored, score in later.scores.items():
            note_score(self.scores, scored, score)
        self.items += later.items
        self.statements += later.statements
        self.released += later.released
        self.errands += later.errands
        if self.last_tick is None:
            self.last_tick = later.last_tick
        if self.first_statement_tick is None:
            self.first_statement_tick = later.first_statement_tick


class Payout(Crediting):
    """What `settle` pays with. `catalog` is the one under which the effect happened."""

    __slots__ = (
        *("_boards", "_earnings", "_given", "_given_for", "_sent", "_sent_for", "_simulation"),
        *("_start_ms", "catalog", "room_id"),
    )

    def __init__(
        self,
        room_id: str,
        catalog: Any,
        earnings: Earnings,
        simulation: Simulation,
        boards: Mapping[str, Leaderboard],
    ) -> None:
        super().__init__(earnings.credits)
        self.room_id = room_id
        self.catalog = catalog
        self._earnings, self._simulation, self._boards = earnings, simulation, boards
        self._start_ms: int | None = None
        self._given_for: Event = ()
        self._sent_for: Event = ()
        self._given = self._sent = 0
        self._last_tick = earnings.last_tick

    def give(self, player: str, item: Any) -> None:
        """Give an item, as JSON data.

        Its id is `ROOM:TICK:SEQ#N`. `ROOM` is the first 12 characters of the room's id, and `N`
        counts this effect's items from 0.
        """
        effect = self.effect
        index = self._given if self._given_for is effect else 0
        data = as_json("item", item).decode()
        item_id = f"{event_id(self.room_id[:ID_LENGTH], effect)}#{index}"
        self._earnings.items.append((item_id, player, effect[1], effect[2], data))
        self._given_for, self._given = effect, index + 1

    def score(self, player: str, board: str, score: int) -> None:
        """Submit a score to a leaderboard. It counts in the season of the effect's own tick."""
        if self._start_ms is None:
            self._start_ms = self._simulation.now_ms - self._simulation.tick * TICK_MS
        time_ms = self._start_ms + self.effect[1] * TICK_MS
        try:
            key = score_key(self._boards, player, board, score, time_ms)
        except Refused as refusal:  # An effect cannot be refused.
            raise ValueError(str(refusal)) from None
        note_score(self._earnings.scores, key, score)

    def execute(self, sql: str, *params: Any) -> None:
        """Write to the game's own tables, in the transaction that pays this effect.

        Placeholders are `$1`, `$2`, … on both databases. `BEGIN`, `COMMIT`, or taking over half
        of `db_timeout_seconds` is a fault.
        """
        check_statement("payout.execute", sql)
        earnings = self._earnings
        if not earnings.statements:
            earnings.first_statement_tick = self.effect[1]
        earnings.statements.append((sql, params))

    def send(self, errand: Message | Job) -> None:
        """Record a message for another room, or a job, in the commit that pays this effect."""
        effect = self.effect
        index = self._sent if self._sent_for is effect else 0
        errand_id = f"{event_id(self.room_id[:ID_LENGTH], effect)}@{index}"
        self._earnings.errands.append(as_errand(errand, errand_id, effect[2]))
        self._sent_for, self._sent = effect, index + 1

    def end(self) -> None:
        """End the room for good, and free its seats. Effects of later ticks pay nothing."""
        self._last_tick = self._earnings.last_tick = self.effect[1]

    def release(self, player: str) -> None:
        """Free the seat of a player whom the simulation itself has sent away."""
        self._earnings.released.append(player)


Settle = Callable[[Event, Payout], None]
