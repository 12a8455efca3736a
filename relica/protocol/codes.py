"""Every number that has a meaning on the wire."""

from enum import IntEnum


class ProtocolError(ValueError):
    """Bytes that no Colyseus client should send. The text is safe to show to the sender."""


class FrameCode(IntEnum):
    """The first byte of a frame."""

    JOIN_ROOM = 10
    ERROR = 11
    LEAVE_ROOM = 12
    ROOM_DATA = 13
    ROOM_STATE = 14
    ROOM_STATE_PATCH = 15
    ROOM_DATA_BYTES = 17
    PING = 18
    INPUT = 19
    INPUT_RING = 20
    REQUEST = 21
    RESPONSE = 22


ONLY_FROM_0_18 = 0x20
"""Added to a frame's code, it makes earlier clients ignore the frame."""
TIMED = 0x80
"""Added to the code of an input, a state or a patch that says its time."""


class ResponseStatus(IntEnum):
    """How a request ended."""

    RESULT = 0
    REFUSAL = 1
    FAULT = 2


class CloseCode(IntEnum):
    """Why a socket closed. Clients from 0.17 retry after 1001, 1005, 1006 and 4010."""

    NORMAL = 1000
    GOING_AWAY = 1001
    NO_STATUS = 1005
    ABNORMAL = 1006
    CONSENTED = 4000
    SERVER_SHUTDOWN = 4001
    WITH_ERROR = 4002
    FAILED_TO_RECONNECT = 4003
    MAY_TRY_RECONNECT = 4010


class ErrorCode(IntEnum):
    """The code in an ERROR frame. Those below 600 are also HTTP statuses of matchmaking."""

    UNAVAILABLE = 503
    NO_HANDLER = 520
    NO_ROOM_FOUND = 521
    INVALID_ROOM_ID = 522
    UNHANDLED = 523
    EXPIRED = 524
    AUTH_FAILED = 525
    APPLICATION_ERROR = 526
    INVALID_PAYLOAD = 4217
    REFUSED = 4218
