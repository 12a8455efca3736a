"""What one watcher believes a room looks like, and the checks that it is right to."""

from collections.abc import Sequence
from typing import Any

from relica.sim import View
from relica.sim.delta import DeltaDecoder


class Mismatch(ValueError):
    """What a watcher was sent cannot be right."""


class Picture:
    """A periodic keyframe also carries the changes since the last frame, so it can only be checked
    for shape. A newcomer's keyframe is the room as last sent, so `confirm` is exact.
    """

    def __init__(self) -> None:
        self._decoder = DeltaDecoder()
        self._next_seq: int | None = None
        self._history: list[tuple[int, View]] = []
        self.first: tuple[int, View] | None = None

    def apply(self, frame: Sequence[Any]) -> None:
        tick, is_keyframe = frame[0], frame[1]
        before = self._decoder.view
        if tick < self._decoder.tick:
            raise Mismatch("a frame went back in time")
        view = self._decoder.apply(frame)
        if is_keyframe:
            self.first = self.first or (tick, view)
            if any(len(before.get(row_id, row)) != len(row) for row_id, row in view.items()):
                raise Mismatch("a keyframe's row has another length than the frames built")
        elif self.first is None:
            raise Mismatch("a frame came before any keyframe")
        if self._history:
            self._history.append((tick, view))

    def hear(self, events: Sequence[Sequence[Any]]) -> None:
        first_seq, last_seq = events[0][2], events[-1][2]
        if self._next_seq not in (None, first_seq) or last_seq - first_seq != len(events) - 1:
            raise Mismatch("an event was missed or repeated")
        self._next_seq = last_seq + 1

    def remember(self) -> None:
        """Keep each view from now until `confirm`."""
        self._history = [(self._decoder.tick, self._decoder.view)]

    def confirm(self, newcomer: "Picture") -> None:
        assert newcomer.first, "the newcomer has no keyframe yet"
        tick, keyframe = newcomer.first
        history, self._history = self._history, []
        built = [view for shown, view in history if shown <= tick]
        if built[-1:] != [keyframe]:
            raise Mismatch("the frames built another view than a newcomer's keyframe")
