"""What the result of `on_auth` means."""

from typing import Any
from weakref import WeakSet

from relica.protocol.codes import ErrorCode
from relica.rooms.errors import MatchmakeError
from relica.rooms.hooks import log

UNCHECKED = object()
"""The result of `Room.on_auth` itself, which admits anyone and leaves `client.auth` alone."""

_warned: WeakSet[type] = WeakSet()  # Once for each class, or strangers could fill the log.


def interpret_auth(room_class: type, result: Any, earlier: Any) -> Any:
    """What `client.auth` becomes. Any false result refuses, such as a look-up that found nobody."""
    if result is UNCHECKED or (result is True and earlier is not None):
        return earlier
    if result:
        return result
    if result is not False and room_class not in _warned:
        _warned.add(room_class)
        log.warning(
            "%s.on_auth returned %r, which refuses the client; to admit one, return True",
            room_class.__name__,
            result,
        )
    raise MatchmakeError(ErrorCode.AUTH_FAILED, "on_auth refused the client")
