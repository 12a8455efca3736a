"""Per-client visibility."""

import weakref
from functools import lru_cache, partial

from relica._core.schema.audience import Audience
from relica._core.schema.journal import Journal
from relica._core.schema.nodes import Field
from relica.schema.annotations import IN_VIEW, TAKEN_OUT, WITH_OWNER, tag_bits
from relica.schema.fields import removable_classes
from relica.schema.model import Schema, SchemaType


class StateView:
    """What one client, or a team that shares the view, sees beyond the public state.

    Adding an object shows it in `Filtered` collections, and shows its `Private` fields with the
    objects that are in them at that moment. Those objects' own private fields stay hidden.
    """

    def __init__(self) -> None:
        self._grants: dict[int, int] = {}
        self._items: dict[int, weakref.ref[Schema]] = {}
        self._audiences: list[Audience] = []

    def add(self, item: Schema, tag: int = 0) -> None:
        """Adds the object, and with a tag also its `Private(tag)` fields."""
        bits = IN_VIEW | tag_bits(tag)
        self._grant(item, self._granted(item) & ~TAKEN_OUT | bits)
        for field, child in _private_children(item, bits):
            shown_by = field.items_shown_by & WITH_OWNER
            self._grant(child, self._granted(child) & ~field.items_hidden_by | shown_by)

    def remove(self, item: Schema, tag: int = 0) -> None:
        """Removes the object altogether or, given a tag, only that tag."""
        granted, bits = self._granted(item), tag_bits(tag)
        if tag:
            left = granted & ~bits
        else:
            left = 0 if removable_classes.isdisjoint(type(item).__mro__) else TAKEN_OUT
        self._grant(item, left)
        for field, child in _private_children(item, granted & ~left):
            if not field.shown_by & left:
                self._grant(child, self._granted(child) & ~(field.items_shown_by & WITH_OWNER))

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
        self._audiences.append(Audience(journal, self._grants, self._for_priority()))
        return self._audiences[-1]

    def close_audience(self, audience: Audience) -> None:
        self._audiences.remove(audience)

    def _for_priority(self) -> "StateView | None":
        return self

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


class NoView(StateView):
    """Stands in for a client's missing view, so that streams keep a pace for it alone."""

    def _for_priority(self) -> None:
        return None


@lru_cache(maxsize=1024)
def _choosy_fields(cls: SchemaType) -> list[Field]:
    """The private fields that do not simply show every object that they hold."""
    fields = cls.__lay_out__().fields
    return [field for field in fields if field.items_shown_by & WITH_OWNER or field.items_hidden_by]


def _private_children(owner: Schema, bits: int) -> list[tuple[Field, Schema]]:
    """The objects in those of them that `bits` show."""
    found = []
    for field in _choosy_fields(type(owner)):
        if field.shown_by & bits and (value := getattr(owner, field.name)) is not None:
            children = value.values() if field.container == "map" else value
            found += [(field, child) for child in (children if field.container else [value])]
    return found


def _forget(
    grants: dict[int, int], items: dict[int, weakref.ref[Schema]], key: int, _dead: object = None
) -> None:
    del grants[key], items[key]
