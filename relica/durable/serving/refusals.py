"""Puts what the durable layer raises into the words of the Colyseus protocol."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import ValidationError

from relica.durable.errors import OwnedElsewhere
from relica.protocol.codes import ErrorCode
from relica.rooms.errors import MatchmakeError, NotHere
from relica.sim import Refused
from relica.store import StoreUnavailable

_CODES = {
    "unauthorized": ErrorCode.AUTH_FAILED,
    "forbidden": ErrorCode.AUTH_FAILED,
    "no_open_room": ErrorCode.NO_ROOM_FOUND,
    "no_such_room": ErrorCode.INVALID_ROOM_ID,
    "room_finished": ErrorCode.INVALID_ROOM_ID,
    "room_full": ErrorCode.INVALID_ROOM_ID,
    "busy": ErrorCode.UNAVAILABLE,
    "full": ErrorCode.UNAVAILABLE,
    "unavailable": ErrorCode.UNAVAILABLE,
}


@contextmanager
def as_refusal() -> Iterator[None]:
    try:
        yield
    except StoreUnavailable as error:
        raise Refused("unavailable", "the room cannot be saved just now; try again soon") from error
    except ValidationError as error:
        raise Refused("invalid", str(error)) from error


@contextmanager
def as_matchmaking() -> Iterator[None]:
    try:
        with as_refusal():
            yield
    except OwnedElsewhere as elsewhere:
        raise NotHere(elsewhere.process.process_id) from None
    except Refused as refusal:
        reason = refusal.reason
        code = _CODES.get(reason, ErrorCode.APPLICATION_ERROR)
        raise MatchmakeError(code, f"{reason}: {refusal}").because(reason) from refusal
