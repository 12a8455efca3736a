"""Gets a client a refusal whose code, such as 4001, cannot be an HTTP status.

SDKs from 0.17 report a failed request's status, but the code of an ERROR frame as it is. So they
are given a seat in no room, whose session id holds the refusal, and its socket reads that back to
them at whichever process it reaches. 0.16 takes `code` and `error` from the reply itself.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Any

from msgspec import DecodeError, msgpack

from relica.protocol.codes import ErrorCode
from relica.rooms.errors import MatchmakeError

NO_ROOM = "~refused"
"""No room's id has a `~`."""

_LONGEST_TEXT_BYTES = 2000  # It must fit a URL.


def refusing_reply(name: str, error: MatchmakeError) -> dict[str, Any]:
    text = (str(error) or "refused").encode(errors="replace")  # 0.16 takes "" for no error.
    packed = msgpack.encode((error.code, text[:_LONGEST_TEXT_BYTES]))
    return {
        "code": error.code,
        "error": text.decode(),
        "reason": error.reason,
        "name": name,
        "processId": NO_ROOM,
        "roomId": NO_ROOM,
        "sessionId": urlsafe_b64encode(packed).decode().rstrip("="),
    }


def refusal_in(session_id: str) -> MatchmakeError:
    try:
        code, text = msgpack.decode(urlsafe_b64decode(session_id + "=="), type=tuple[int, bytes])
    except (ValueError, DecodeError):
        return MatchmakeError(ErrorCode.EXPIRED, "there is no such seat")
    return MatchmakeError(code, text.decode(errors="ignore"))
