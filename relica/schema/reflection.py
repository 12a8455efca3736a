"""The handshake: a description of the state's classes, which is itself sent as state."""

import logging
from functools import cached_property, lru_cache
from typing import Any

from relica._core.schema.audience import Audience
from relica._core.schema.nodes import Field
from relica._core.schema.records import StateJournal
from relica.protocol.primitives import encode_num
from relica.schema.model import Schema, SchemaType, parent_of

logger = logging.getLogger(__name__)

_UNKNOWN_SECTION = b"\x7f"
_SELECT_ROOT = b"\xff\x00"
_NO_TYPE = -1


class ReflectedField(Schema):
    """A field, as the handshake describes it to a client."""

    name: str
    type: str
    referenced_type: int | None = None
    child_primitive: str | None = None


class ReflectedType(Schema):
    """A class, as the handshake describes it to a client."""

    id: int
    extends_id: int | None
    fields: list[ReflectedField]


class Reflection(Schema):
    """All the classes of a state, from which a client builds its decoder."""

    types: list[ReflectedType]


class TypeTable(dict[Any, tuple[type[Schema], int]]):
    """Every class that may appear under one root, mapped to the class clients know and its id."""

    def __init__(self, root: type[Schema]) -> None:
        super().__init__()
        self._discover(root)
        self._classes: list[type[Schema]] = list(self)

    def __missing__(self, cls: SchemaType) -> tuple[type[Schema], int]:
        known = self[cls] = self[parent_of(cls)]
        logger.warning(
            "%s was defined after this room's state was created, so its clients see it as %s; "
            "import every state class before the server starts",
            cls.__name__,
            known[0].__name__,
        )
        return known

    def _discover(self, cls: Any) -> None:
        # The order is Colyseus's: a client that brings its own classes numbers them this way.
        if cls is None or cls in self:
            return
        self[cls] = cls, len(self)
        children = [field.kind.cls for field in cls.__lay_out__().fields]
        for related in (*cls.__subclasses__(), parent_of(cls), *children):
            self._discover(related)

    @cached_property
    def legacy_tail(self) -> bytes:
        return self._reflect(version=4)

    @cached_property
    def double_tail(self) -> bytes:
        """Version 5's reflection, then version 4's in a section that 0.18 does not know.

        0.17 takes the length's prefix for a field that it lacks, and skips to the `ff 00`.
        """
        new, old = self._reflect(version=5), _SELECT_ROOT + self.legacy_tail
        length = encode_num(len(new)) if len(new) >= 0x80 else bytes([0xCC, len(new)])
        return length + new + _UNKNOWN_SECTION + encode_num(len(old)) + old

    def _reflect(self, version: int) -> bytes:
        parents_first = sorted(self._classes, key=lambda cls: len(cls.__mro__))
        reflection = Reflection(types=[self._reflect_type(cls, version) for cls in parents_first])
        journal = StateJournal(reflection, TypeTable(Reflection))
        return Audience(journal, {}).full_state(resync=False)

    def _reflect_type(self, cls: type[Schema], version: int) -> ReflectedType:
        parent = parent_of(cls)
        inherited = len(parent.__lay_out__().fields) if parent else 0
        return ReflectedType(
            id=self[cls][1],
            extends_id=self[parent][1] if parent else None,
            fields=[self._reflect_field(f, version) for f in cls.__lay_out__().fields[inherited:]],
        )

    def _reflect_field(self, field: Field, version: int) -> ReflectedField:
        kind = field.kind
        reflected = ReflectedField(name=field.name, type=field.container or kind.wire)
        if kind.cls is not None:
            reflected.referenced_type = self[kind.cls][1]
        elif field.container:
            reflected.referenced_type = _NO_TYPE
            if version >= 5:
                reflected.child_primitive = kind.wire
            else:
                reflected.type += f":{kind.wire}"
        return reflected


def type_table(root: type[Schema]) -> TypeTable:
    return _cached_table(root, SchemaType.classes_defined)


@lru_cache(maxsize=256)
def _cached_table(root: type[Schema], _classes_defined: int) -> TypeTable:
    """Any new class may be a subclass that belongs in the table."""
    return TypeTable(root)
