"""Describing a fault, and finding the last good tick before it."""

import hashlib
import re
import traceback
from pathlib import Path

from msgspec import Struct

from relica.runtime.watchdog import TookTooLong
from relica.store.records import Fault

_LONGEST_CAUSE = 300
_LONGEST_TRACEBACK = 20_000
_RELICA = Path(__file__).parents[1]
# Numbers, and words with a digit or an inner capital such as ids, differ from room to room.
_PARTICULARS = re.compile(r"\b(?:\w*\d\w*|[A-Za-z]{12})\b")


class KeptCrashing(Exception):
    """The room takes its whole process down."""


class FaultSearch(Struct, frozen=True):
    """Something between a room's last good tick and `bad_tick` fails.

    The room plays on in steps, each of which must be saved and paid, until a single tick fails.
    So a tick, `settle`, a state that cannot be saved and a game's SQL are all found alike.
    """

    error: Exception
    bad_tick: int
    suspect_tick: int | None = None

    def next_stop(self, good_tick: int) -> int:
        suspect = self.suspect_tick
        if suspect is not None and good_tick < suspect:
            return max(suspect - 1, good_tick + 1)
        return (good_tick + self.bad_tick + 1) // 2

    @property
    def is_for_endless_code(self) -> bool:
        return isinstance(self.error, TookTooLong)

    def needs_no_second_try(self, good_tick: int) -> bool:
        """Every other room would wait for an endless tick again."""
        return self.is_for_endless_code and self.bad_tick <= good_tick + 1


def describe(error: BaseException, tick: int, now_ms: int) -> Fault:
    """Faults share an id if they are of one type, from one place, and alike in their words."""
    message = " ".join(str(error).split())
    place = _place(error)
    cause = printable(f"{type(error).__name__}: {message}"[:_LONGEST_CAUSE] + place)
    # An endless loop is interrupted at any of its lines.
    where = place.rpartition(" in ")[2] if isinstance(error, TookTooLong) else place
    kind = f"{type(error).__name__} {_PARTICULARS.sub('', message)} {where}"
    fault_id = hashlib.sha256(printable(kind).encode()).hexdigest()[:8]
    text = "".join(traceback.format_exception(error))[-_LONGEST_TRACEBACK:]
    return Fault("\n".join(map(printable, text.splitlines())), tick, fault_id, cause, now_ms)


def _place(error: BaseException) -> str:
    """The innermost line of the game's own code."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        ours = path.is_relative_to(_RELICA) and not path.is_relative_to(_RELICA / "games")
        if not (ours or {"site-packages", "lib"} & {*path.parts} or path.suffix != ".py"):
            return f" ({path.name}:{frame.lineno} in {frame.name})"
    return ""


def printable(text: str) -> str:
    """An error may quote a player, and it goes to terminals and logs."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
