"""Builds the frames that watchers get: `[tick, is_keyframe, rows, removed_ids]`."""

from typing import Any, Protocol

from relica.sim.delta import DeltaEncoder, Row
from relica.sim.simulation import View

FRAME_MS = 100

Frame = list[Any]


class RowEncoder(Protocol):
    """`DeltaEncoder`, or the compiled twin that a server passes in."""

    def encode(self, view: View) -> tuple[list[Row], list[Any]]: ...

    def keyframe(self) -> list[Row]: ...


class Framer:
    """One stream of frames, which all of a room's watchers share. A bad view changes nothing."""

    __slots__ = ("_encoder", "_keyframe_due", "_tick")

    def __init__(self, encoder: RowEncoder | None = None) -> None:
        self._encoder = DeltaEncoder() if encoder is None else encoder
        self._tick = 0
        self._keyframe_due = False

    def frame(self, tick: int, view: View) -> Frame:
        """What has changed since the last frame, or all of it if a keyframe was asked for."""
        rows, removed_ids = self._encoder.encode(view)
        self._tick = tick
        if self._keyframe_due:
            self._keyframe_due = False
            return self.keyframe()
        return [tick, False, rows, removed_ids]

    def keyframe(self) -> Frame:
        """Brings a newcomer level with the last frame, and leaves the stream as it is."""
        return [self._tick, True, self._encoder.keyframe(), []]

    def ask_for_keyframe(self) -> None:
        self._keyframe_due = True
