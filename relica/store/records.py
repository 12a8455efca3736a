"""What goes into a commit and what comes back out."""

from collections.abc import Collection, Sequence
from enum import Enum, IntEnum, StrEnum, auto
from typing import Any

from msgspec import Struct

from relica.store.deals import Deal, Errand, Scores

NOBODY = ""
"""The owner of a room that is in no process's memory."""

OUTSIDE_ROOMS = ""
"""The ledger's source for trades, and for what pruned history paid."""

UNKNOWN_RULES = ""
"""The fingerprint of what was saved before the database's second step."""

ACCEPTED_RULES = "accepted"
"""The same, once an operator has said that today's rules may stand in for them."""


class Status(StrEnum):
    """Where a room is in its life, as the database has it."""

    PLAYING = "playing"
    SLEEPING = "sleeping"
    PAUSED = "paused"
    FINISHED = "finished"


class Lane(IntEnum):
    """Sleeping rooms queue apart by why they are due, so that no kind holds up another."""

    ROUTINE = 0  # Due only so that waking it stays quick.
    PUNCTUAL = 1  # Due because others will see what happens then.
    SUSPECT = 2  # Two of its owners have died in a row.
    PRIME_SUSPECT = 3  # More have.


class EntryKind(StrEnum):
    """What a journal records besides the passing of ticks."""

    START = "start"  # A state to replay from. Each begins a stretch of history.
    COMMAND = "command"
    MESSAGE = "message"  # A command that came as one, followed by its id.
    CATALOG = "catalog"
    GAP = "gap"  # The milliseconds for which a room stood still at its cap on time away.


class JournalEntry(Struct, frozen=True):
    """One thing that a replay must know of."""

    tick: int
    kind: str
    detail: Any
    state: bytes | None = None
    paid: Sequence[tuple[str, str, int]] | None = None
    """Of a start, as read back: the player, balance and amount that the stretch before it paid."""


class Save(Struct, frozen=True, gc=False):
    """A room's state, and what it was played under."""

    rules: str
    catalog_hash: str
    players: str  # JSON
    state: bytes
    stretch_ms: int


class Fault(Struct, frozen=True):
    """Why a room is paused."""

    error: str
    """The traceback."""
    tick: int
    """The first tick that could not be played, or the room's own if it could not be restored."""
    id: str = ""
    """Shared by faults with one cause."""
    cause: str = ""
    """That cause, in one line."""
    paused_ms: int = 0


class RoomCommit(Struct, gc=False):
    """One room's part of a transaction. Applies only on top of commit `number - 1` of `epoch`."""

    room_id: str
    epoch: int
    number: int
    tick: int
    seq: int
    tick_time_ms: int
    state_version: int
    release_number: int
    owner: str
    game: str = ""
    home: str | None = None
    seen_tick: int = 0
    status: str = Status.PLAYING.value
    due_ms: int | None = None
    lane: int = Lane.ROUTINE.value
    vacancy: int | None = None
    crashes: int = 0
    founding: str | None = None  # The options of a new room, as JSON.
    credits: Sequence[tuple[str, str, str, int]] = ()  # room, player, name, amount
    items: Sequence[tuple[str, str, str, int, int, str]] = ()  # id, player, room, seq, time, JSON
    outsiders: Collection[str] = ()  # Paid without a seat, so they must be shown to exist.
    statements: Sequence[tuple[str, tuple[Any, ...]]] = ()
    errands: Sequence[Errand] = ()
    scores: Scores | None = None
    deals: Sequence[Deal] = ()
    released: Sequence[str] = ()
    journal: Sequence[JournalEntry] = ()
    save: Save | None = None
    """None only if the room has not moved since its last commit."""
    fault: Fault | None = None


class Verdict(Enum):
    """What the database made of a room's commit."""

    APPLIED = auto()  # By this attempt or by an earlier one whose reply was lost.
    CONFLICT = auto()  # A player changed meanwhile, or its name was taken. Nothing was written.
    FENCED = auto()  # The room has another owner now.


class SavedRoom(Struct, frozen=True, gc=False):
    """A room's row. Everything up to `tick` and `seq` is paid, and nothing after."""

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
    release_number: int
    home: str | None = None
    seen_tick: int = 0


class StoredRoom(Struct, frozen=True, gc=False):
    """All that it takes to go on playing a room."""

    row: SavedRoom
    save: Save | None
    fault: Fault | None = None


class Release(Struct, frozen=True):
    """The code, catalog and number of seats with which a game was served from `since_ms`."""

    number: int
    rules: str
    catalog_hash: str
    seats: int
    since_ms: int
