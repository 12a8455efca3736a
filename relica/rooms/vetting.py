"""Tells 0.18 from 0.17, for a room whose state or inputs only 0.18 can decode.

0.17 asks to join exactly as 0.18 does. But only 0.18 ignores the top bits of a frame's code, so
only it acknowledges a JOIN_ROOM that has one set. Both answer a LEAVE_ROOM, which settles whether
a silent client is old or only slow.
"""

from collections.abc import Callable

from relica.protocol.codes import ONLY_FROM_0_18, ErrorCode, FrameCode
from relica.rooms.clock import Clock
from relica.rooms.errors import MatchmakeError
from relica.rooms.transport import Packet, Transport

_PATIENCE_SECONDS = 2


def too_old(reason: str) -> MatchmakeError:
    text = f"this room needs a Colyseus SDK of version 0.18 or later, because {reason}"
    return MatchmakeError(ErrorCode.APPLICATION_ERROR, text)


class Vetting:
    """Sends one socket its JOIN_ROOM, and calls `if_old` if it proves too old to read that."""

    def __init__(
        self, transport: Transport, clock: Clock, join: bytes, if_old: Callable[[], None]
    ) -> None:
        self._transport = transport
        self._if_old = if_old
        self._is_asked = False
        self.has_passed: bool | None = None
        """None until it has answered."""
        self._alarm = clock.call_later(_PATIENCE_SECONDS, self._ask)
        transport.send(Packet(bytes([join[0] | ONLY_FROM_0_18]) + join[1:]))

    def takes(self, frame: bytes) -> bool:
        """Sees each frame first. True for the answer to its own question."""
        code = frame[0] if frame else None
        if code == FrameCode.JOIN_ROOM and self.has_passed is None:
            self.has_passed = True
            self._alarm.cancel()
        if code != FrameCode.LEAVE_ROOM or not self._is_asked:
            return False
        self._is_asked = False
        if not self.has_passed:
            self.has_passed = False
            self._if_old()
        return True

    def _ask(self) -> None:
        self._is_asked = True
        self._transport.send(Packet(bytes([FrameCode.LEAVE_ROOM])))
