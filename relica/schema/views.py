"""Per-client visibility."""

import weakref
from functools import partial

from relica._core.schema.audience import Audience
from relica._core.schema.journal import Journal
from relica.schema.annotations import IN_VIEW, tag_bits
from relica.schema.model import Schema


class StateView:
    """What one client, or a team that shares the view, sees beyond the public state.

    Adding an object shows its `Private` fields, and shows it in `Filtered` collections. That
    holds for this object alone, not for its children, wherever in the state it is or comes to be.
    """

    def __init__(self) -> None:
        self._grants: dict[int, int] = {}
        self._items: dict[int, weakref.ref[Schema]] = {}
        self._audiences: list[Audience] = []

    def add(self, item: Schema, tag: int = 0) -> None:
        """Adds the object, and with a tag also its `Private(tag)` fields."""
        self._grant(item, self._granted(item) | IN_VIEW | tag_bits(tag))

    def remove(self, item: Schema, tag: int = 0) -> None:
        """Removes the object altogether or, given a tag, only that tag."""
        granted, bits = self._granted(item), tag_bits(tag)
        self._grant(item, granted & ~bits if tag else 0)

    def has(self, item: Schema, tag: int = 0) -> bool:
        """Whether the object is added and, given a tag, has that tag."""
        return bool(self._granted(item) & tag_bits(tag))

    def clear(self) -> None:
        """Removes every object."""
        for reference in self._items.copy().values():
            if (item := reference()) is not None:
                self._grant(item, 0)

    def open_audience(self, journal: Journal) -> Audience:
        """For the encoder: an audience that follows this view until `close_audience`."""
        self._audiences.append(Audience(journal, self._grants))
        return self._audiences[-1]

    def close_audience(self, audience: Audience) -> None:
        self._audiences.remove(audience)

    def _granted(self, item: Schema) -> int:
        if not isinstance(item, Schema):
            raise TypeError(f"a view holds Schema objects, not {type(item).__name__}")
        return self._grants.get(id(item), 0)

    def _grant(self, item: Schema, bits: int) -> None:
        key = id(item)
        if bits == self._grants.get(key, 0):
            return
        if bits:
            self._grants[key] = bits
            self._items[key] = weakref.ref(item, partial(_forget, self._grants, self._items, key))
        else:
            _forget(self._grants, self._items, key)
        for audience in self._audiences:
            audience.regrant(item)


def _forget(
    grants: dict[int, int], items: dict[int, weakref.ref[Schema]], key: int, _dead: object = None
) -> None:
    del grants[key], items[key]
