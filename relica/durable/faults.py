"""Describing a fault, and finding the last good tick before it."""

import hashlib
import linecache
import re
import traceback
from pathlib import Path

from msgspec import Struct

from relica.runtime.watchdog import TookTooLong
from relica.store.records import Fault

_LONGEST_CAUSE = 300
_LONGEST_TRACEBACK = 20_000
_RELICA = Path(__file__).parents[1]
_LONGEST_MESSAGE = 1000
_MOST_CAUSES_FOLLOWED = 3
_WORD = re.compile(r"\w[\w-]*")
_QUOTED = re.compile(r"""(?<!\w)b?('(?:[^'\\]|\\.)*(?:'|$)|"(?:[^"\\]|\\.)*(?:"|$))""")
_PARTICULAR = re.compile(r".*\d.*|(?:\w{12}){1,2}")
"""A number or an id, which differs from room to room."""
_FILLED_IN = re.compile(r"""(raise|assert)\b.*(\bf["']|["']\s*(%|\+|\.format))""")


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
    frame = _own_frame(error)
    place = f" ({Path(frame.filename).name}:{frame.lineno} in {frame.name})" if frame else ""
    cause = printable(f"{type(error).__name__}: {_message(error)}"[:_LONGEST_CAUSE] + place)
    text = "".join(traceback.format_exception(error))[-_LONGEST_TRACEBACK:]
    return Fault("\n".join(map(printable, text.splitlines())), tick, fault_id(error), cause, now_ms)


def fault_id(error: BaseException, *, by_wording: bool = True) -> str:
    """Shared by errors of one type, from one statement, and alike but for the values they quote.

    The statement counts by its text, so an id outlasts a release that only moves it.
    """
    kinds: list[object] = []
    link: BaseException | None = error
    while link is not None and len(kinds) < _MOST_CAUSES_FOLLOWED:
        kinds.append(_kind(link, _message(link) if by_wording else ""))
        link = link.__cause__
    return hashlib.sha256(ascii(kinds).encode()).hexdigest()[:8]


def _kind(error: BaseException, message: str) -> tuple[object, ...]:
    name, frame = type(error).__name__, _own_frame(error)
    if frame is None:
        return name, _wording(message, "")
    where = Path(frame.filename).name, frame.name
    if isinstance(error, TookTooLong):  # An endless loop is interrupted at any of its lines.
        return name, where
    first = frame.lineno or 0
    lines = range(first, max(frame.end_lineno or 0, first) + 1)
    source = " ".join(linecache.getline(frame.filename, line).strip() for line in lines).strip()
    return name, where, source or first, _wording(message, source)


def _wording(message: str, source: str) -> list[str]:
    """The words that the code has chosen: `KeyError: 'rate'` names a bug, but `'Ada'` a victim."""
    if _FILLED_IN.match(source):
        return []  # The source has them all.
    written = {word for word in _WORD.findall(source) if not word[0].isdigit()}
    words = set(_WORD.findall(message))
    unquoted = _WORD.findall(_QUOTED.sub(" ", message)) if source else words
    return sorted({word for word in unquoted if not _PARTICULAR.fullmatch(word)} | words & written)


def _message(error: BaseException) -> str:
    try:
        return " ".join(str(error)[:_LONGEST_MESSAGE].split())
    except Exception:
        return "(its __str__ fails)"


def _own_frame(error: BaseException) -> traceback.FrameSummary | None:
    """The innermost of the game's own code."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        ours = path.is_relative_to(_RELICA) and not path.is_relative_to(_RELICA / "games")
        if not (ours or {"site-packages", "lib"} & {*path.parts} or path.suffix != ".py"):
            return frame
    return None


def printable(text: str) -> str:
    """An error may quote a player, and it goes to terminals and logs."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
