"""What goes into a commit and what comes back out."""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum, StrEnum, auto
from typing import Any

from msgspec import Struct

NOBODY = ""
"""The owner of a room that has been handed over, for any process to claim."""

OUTSIDE_ROOMS = ""
"""The ledger's source for trades, and for what pruned rooms paid."""


class Status(StrEnum):
    PLAYING = "playing"
    IDLE = "idle"  # Only a command can make anything happen, so it is not kept in memory.
    FINISHED = "finished"
    SET_ASIDE = "set_aside"


class EntryKind(StrEnum):
    START = "start"  # A state to replay from: the first, or the first under a new engine.
    COMMAND = "command"
    CATALOG = "catalog"
    FAULT = "fault"


class JournalEntry(Struct, frozen=True):
    tick: int
    kind: str
    detail: Any
    state: bytes | None = None


class Checkpoint(Struct, frozen=True, gc=False):
    engine_version: int
    catalog_hash: str
    players: str  # JSON
    state: bytes


class PlayerChange(Struct, frozen=True):
    """Applies only if the player is still at `revision`."""

    player_id: str
    revision: int
    balances: Mapping[str, int] = {}
    spend_items: Sequence[str] = ()
    profile: Any = None
    key: str | None = None
    takes_seat: bool = False


class RoomCommit(Struct, gc=False):
    """One room's part of a transaction. Applies only on top of commit `number - 1` of `epoch`."""

    room_id: str
    epoch: int
    number: int
    tick: int
    seq: int
    tick_time_ms: int
    state_version: int
    owner: str
    status: str = Status.PLAYING.value
    founding: tuple[str, str] | None = None  # The game and the options, as JSON, of a new room.
    credits: Sequence[tuple[str, str, str, int]] = ()  # room, player, name, amount
    items: Sequence[tuple[str, str, str, int, int, str]] = ()  # id, player, room, seq, time, JSON
    outsiders: Collection[str] = ()  # Paid without a seat, so they must be shown to exist.
    statements: Sequence[tuple[str, tuple[Any, ...]]] = ()
    changes: Sequence[PlayerChange] = ()
    released: Sequence[str] = ()
    journal: Sequence[JournalEntry] = ()
    checkpoint: Checkpoint | None = None


class Verdict(Enum):
    APPLIED = auto()  # By this attempt or by an earlier one whose reply was lost.
    CONFLICT = auto()  # A player changed meanwhile. Nothing of this room was written.
    FENCED = auto()  # The room has another owner now.


class SavedRoom(Struct, frozen=True, gc=False):
    id: str
    game: str
    options: str  # JSON
    status: str
    owner: str
    epoch: int
    state_version: int
    commit_number: int
    tick: int
    seq: int
    tick_time_ms: int
    crashes: int
