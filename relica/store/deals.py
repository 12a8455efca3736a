"""A trade as the database takes it: planned, checked, and ready to be written."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

Keep = Literal["highest", "lowest", "sum"]

ScoreKey = tuple[str, str, Keep, int]
"""A player, a leaderboard, what that keeps, and the time at which the season began."""

Scores = dict[ScoreKey, int]


class PlayerChange(Struct, frozen=True):
    """One player's side of a deal."""

    player_id: str
    revision: int | None
    """It applies only if the player is still at this one. None if it only adds, and so always."""
    balances: Mapping[str, int] = {}
    spend_items: Sequence[str] = ()
    profile: Any = None
    takes_seat: bool = False
    given: Mapping[str, str] = {}
    """The items that go to others, and to whom."""
    gained: Mapping[str, str | None] = {}
    """The items that come, each with its JSON if it is new."""
    scores: Scores = {}


class Letter(Struct, frozen=True, tag=True):
    """A command for a room of `game`: by its id, or else its name, or else the player's own."""

    id: str
    seq: int
    body: str
    """The command, as JSON."""
    game: str
    room_id: str | None
    home: str | None
    player: str | None


class JobOrder(Struct, frozen=True, tag=True):
    """Work for the outside world."""

    id: str
    seq: int
    body: str
    """Its name and payload, as JSON."""
    delay_ms: int = 0


Errand = Letter | JobOrder


class GameStatement(Struct, frozen=True):
    """A game's SQL in a deal."""

    sql: str
    params: Sequence[Any]
    refusal: str | None
    """The reason with which the deal is refused if this touches no row."""


class KeyRecord(Struct, frozen=True):
    """What a key's first trade leaves for its repeats."""

    scope: str
    key: str
    request: str
    """A digest."""
    receipt: str
    expires_ms: int | None


class Deal(Struct, frozen=True, eq=False):
    """What happens together with a trade's commands, if it has any."""

    id: str = ""
    game: str = ""
    changes: Sequence[PlayerChange] = ()
    statements: Sequence[GameStatement] = ()
    errands: Sequence[Errand] = ()
    key: KeyRecord | None = None
    reason: str = ""
    delivers: Sequence[str] = ()
    """If the commands are messages, their ids. It applies only if all are still waiting."""
