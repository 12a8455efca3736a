"""Turns one room's state into handshakes, full states and patches, less the frame's first byte."""

from collections.abc import Callable

from relica._core.schema.audience import Audience, Publisher
from relica._core.schema.records import StateJournal
from relica.schema.concealable import concealable
from relica.schema.model import Schema
from relica.schema.reflection import type_table
from relica.schema.views import StateView

ELSEWHERE = 0.0
"""For `since`: what the client holds came from another encoder."""
_LONG_AGO = 1e-9


class StateEncoder(Publisher):
    """An audience is the clients that share a view; those without one share the view None."""

    def __init__(self, root: Schema, on_change: Callable[[], object] | None = None) -> None:
        if not isinstance(root, Schema):
            raise TypeError(f"a room's state must be a Schema object, not {type(root).__name__}")
        self.root = root
        self._types = type_table(type(root))
        super().__init__(StateJournal(root, self._types, concealable().stand_ins))
        self.on_change = on_change

    @property
    def on_change(self) -> Callable[[], object] | None:
        """Called from within the first change since the last `patches`, to arm a timer."""
        return self._journal.on_change

    @on_change.setter
    def on_change(self, callback: Callable[[], object] | None) -> None:
        self._journal.on_change = callback

    def handshake(self, legacy: bool) -> bytes:
        """The tail of JOIN_ROOM: for 0.16 if `legacy`, otherwise one that 0.17 and 0.18 read."""
        return self._types.legacy_tail if legacy else self._types.double_tail

    @property
    def has_streams(self) -> bool:
        return self._types.has_streams

    @property
    def needs_0_18(self) -> str | None:
        """What in the state earlier clients cannot decode, if anything."""
        return self._types.needs_0_18

    def full_state(
        self, view: StateView | None = None, since: float | None = None, same_view: bool = True
    ) -> bytes:
        """The state as of the last `patches`, so that the next patch follows on from it.

        To include later changes, first send the patches to the clients already in step.
        `since` is for a client that may still hold the state of any moment after that
        `time.monotonic()`, or `ELSEWHERE`. `same_view` says that it had this view all along.
        """
        if view not in self._audiences:
            journal = self._journal
            audience = Audience(journal, {}) if view is None else view.open_audience(journal)
            self._audiences[view] = audience
        own_since = since if same_view or not since else _LONG_AGO
        return self._audiences[view].full_state(since, own_since)

    def replace(self, root: Schema) -> None:
        """Makes another object the state. Clients get the difference as an ordinary patch."""
        if type(root) is not type(self.root):
            raise TypeError(
                f"the state is a {type(self.root).__name__} and cannot become a "
                f"{type(root).__name__}: clients learn its class once, when they join"
            )
        self.root = root
        self._journal.replace_root(root)
        for audience in self._audiences.values():
            audience.regrant(root)

    def close(self) -> None:
        self._keep_only({})
        self._journal.close()

    def _keep_only(self, kept: dict[StateView | None, Audience]) -> None:
        for view in self._audiences.keys() - kept.keys():
            audience = self._audiences.pop(view)
            if view is not None:
                view.close_audience(audience)
