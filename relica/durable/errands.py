"""What a commit can set off: a message to another room, or a job for the outside world."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeGuard

from msgspec import json

from relica.sim import Command, Refused
from relica.sim.plain import find_unencodable
from relica.store.deals import Errand, JobOrder, Letter
from relica.store.outbox import UNDELIVERED

MOST_PAYLOAD_BYTES = 65_536
_LONGEST_NAME = 200
_LONGEST_DELAY_SECONDS = 10 * 366 * 86_400


@dataclass(frozen=True)
class Message:
    """A command for a room of `room_type`, which gets it exactly once and in order.

    It goes to the room of `command.player`, unless `home` or `room_id` names another.
    """

    room_type: str
    command: Command
    _: KW_ONLY
    home: str | None = None
    """The name of a persistent room."""
    room_id: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.command, Command):
            raise TypeError(f"a message carries a Command, not {self.command!r}")
        if not all(isinstance(part, str) for part in self.command[:2]):
            raise TypeError(f"a command's name and player must be strings, not {self.command[:2]}")
        if self.command.name in ("join", "leave", UNDELIVERED):
            raise ValueError(f"a message cannot carry the command {self.command.name!r}")
        if self.home is not None and self.room_id is not None:
            raise TypeError("a message goes to a home or to a room_id, not both")


@dataclass(frozen=True)
class Job:
    """Work for the handler of this name in the room type's `jobs`, which runs after the commit."""

    name: str
    payload: Any = None
    _: KW_ONLY
    delay_seconds: float = 0

    def __post_init__(self) -> None:
        if not 0 <= self.delay_seconds <= _LONGEST_DELAY_SECONDS:
            raise Refused("invalid", "a job's delay is from 0 seconds to ten years")


def as_errand(sent: Message | Job, errand_id: str, seq: int = 0) -> Errand:
    if isinstance(sent, Job):
        body = bounded_json("a job", (checked_name("a job's name", sent.name), sent.payload))
        return JobOrder(errand_id, seq, body, round(sent.delay_seconds * 1000))
    if not isinstance(sent, Message):
        raise TypeError(f"only a Message or a Job can be sent, not {sent!r}")
    is_named = sent.home is not None or sent.room_id is not None
    address = sent.room_type, sent.room_id, sent.home, None if is_named else sent.command.player
    # A player may have typed it. No room has such a name, and the sender is told just that.
    if not all(part is None or _is_name(part) for part in address):
        address = "", None, None, None
    return Letter(errand_id, seq, bounded_json("a message", sent.command), *address)


def as_json(what: str, value: Any) -> bytes:
    try:
        return json.encode(value)
    except TypeError as error:
        raise TypeError(find_unencodable(what, value, json.encode)) from error


def bounded_json(what: str, value: Any) -> str:
    if len(text := as_json(what, value)) > MOST_PAYLOAD_BYTES:
        raise Refused("too_large", f"{what} may have up to {MOST_PAYLOAD_BYTES} bytes of JSON")
    return text.decode()


def checked_name(what: str, name: object, longest: int = _LONGEST_NAME) -> str:
    """For text that the database looks things up by, and that may be a player's."""
    if not _is_name(name, longest):
        raise Refused("invalid", f"{what} must be 1 to {longest} printable characters")
    return name


def _is_name(name: object, longest: int = _LONGEST_NAME) -> TypeGuard[str]:
    return isinstance(name, str) and 0 < len(name) <= longest and name.isprintable()
