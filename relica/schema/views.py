"""Per-client visibility."""

import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

from relica._core.schema.audience import Audience
from relica._core.schema.journal import Journal
from relica._core.schema.nodes import Field
from relica.schema.annotations import IN_VIEW, TAKEN_OUT, WITH_OWNER, tag_bits
from relica.schema.concealable import concealable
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
        self._has_taken_out = False

    def add(self, item: Schema, tag: int = 0) -> None:
        """Adds the object, and with a tag also its `Private(tag)` fields."""
        bits = IN_VIEW | tag_bits(tag)
        self._grant(item, self._granted(item) & ~TAKEN_OUT | bits)
        for field in _object_fields(type(item)):
            if field.shown_by & bits and field.items_shown_by & WITH_OWNER:
                for child in _objects_in(getattr(item, field.name)):
                    self._grant(child, self._granted(child) | WITH_OWNER)
        if self._has_taken_out:
            for child in _below(item, lambda field: _opens(field, bits)):
                self._grant(child, self._granted(child) & ~TAKEN_OUT)

    def remove(self, item: Schema, tag: int = 0) -> None:
        """Removes the object or, given a tag, only that tag. What that hides depends on its place.

        - In a `Filtered` or `Private` field, the object goes.
        - In an unmarked collection at any depth under such a field, it goes until you add it or an
          object that holds it.
        - In an unmarked single field, a public collection, or in or under `Private(whole=True)`
          alone, only its private fields go.

        It also removes all that its marked fields hold, at any depth, unless they are `whole`. If
        its class can be inside a marked field, the same goes for its unmarked fields. So refer to
        other players by id: with `enemy.target = me`, removing `enemy` also removes `me`.
        """
        granted, bits, known = self._granted(item), tag_bits(tag), concealable()
        if tag:
            left = granted & ~bits
        elif known.removable.isdisjoint(type(item).__mro__):
            left = 0
        else:
            left, self._has_taken_out = TAKEN_OUT, True
        self._grant(item, left)
        # What goes out of sight with it must not come back by moving to another marked field.
        may_vanish = not tag and type(item) in known.classes
        for field in _object_fields(type(item)):
            closes = field.shown_by & bits if tag else field.filtered or may_vanish
            if closes and not field.shown_by & left and _is_not_whole(field):
                for child in _objects_in(getattr(item, field.name)):
                    for hidden in (child, *_below(child, _is_not_whole)):
                        self._grant(hidden, self._granted(hidden) & TAKEN_OUT)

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
def _object_fields(cls: SchemaType) -> list[Field]:
    return [field for field in cls.__lay_out__().fields if field.kind.cls]


def _is_not_whole(field: Field) -> bool:
    return field.filtered or not field.shown_by


def _opens(field: Field, bits: int) -> bool:
    """Whether adding an owner with these bits brings back what was removed in and under a field."""
    if field.items_shown_by == IN_VIEW:
        return False
    return not field.shown_by or bool(field.shown_by & bits)


def _objects_in(value: object) -> Iterator[Schema]:
    if isinstance(value, Schema):
        yield value
    elif isinstance(value, list | set | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _objects_in(item)


def _below(owner: Schema, follows: Callable[[Field], bool]) -> Iterable[Schema]:
    """The objects that the chosen fields lead to, at any depth."""
    found: dict[int, Schema] = {}
    pending = [owner]
    while pending:
        parent = pending.pop()
        for field in filter(follows, _object_fields(type(parent))):
            for child in _objects_in(getattr(parent, field.name)):
                if id(child) not in found:
                    found[id(child)] = child
                    pending.append(child)
    return found.values()


def _forget(
    grants: dict[int, int], items: dict[int, weakref.ref[Schema]], key: int, _dead: object = None
) -> None:
    del grants[key], items[key]
