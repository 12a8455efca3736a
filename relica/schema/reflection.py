"""The handshake: a description of the state's classes, which is itself sent as state."""

import logging
import struct
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from relica._core.schema.nodes import Field
from relica.schema.handshake import Described, encode_description, join_halves
from relica.schema.model import Schema, SchemaType, parent_of

logger = logging.getLogger(__name__)

_NO_TYPE = -1


class ReflectedField(NamedTuple):
    """A field, as the handshake describes it to a client."""

    name: str
    type: str
    referenced_type: int | None = None
    child_primitive: str | None = None
    quantized: Described = None


class ReflectedType(NamedTuple):
    """A class, as the handshake describes it to a client."""

    id: int
    extends_id: int | None
    fields: list[Described]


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
        return join_halves(self._reflect(version=5), self.legacy_tail)

    @cached_property
    def has_streams(self) -> bool:
        return any(field.streamed for cls in self._classes for field in cls.__lay_out__().fields)

    @cached_property
    def needs_0_18(self) -> str | None:
        """Earlier decoders lack streams and quantizing, and misnumber a set that they join late."""
        for cls in self._classes:
            for field in cls.__lay_out__().fields:
                if field.kind.quantized:
                    return f"{cls.__name__}.{field.name} is quantized"
                if field.container in ("set", "stream"):
                    return f"{cls.__name__}.{field.name} is a {field.container}"
        return None

    def parents_first(self) -> list[type[Schema]]:
        """The classes in the order that the handshake lists them."""
        return sorted(self._classes, key=lambda cls: len(cls.__mro__))

    def _reflect(self, version: int) -> bytes:
        types: list[Described] = [self._reflect_type(cls, version) for cls in self.parents_first()]
        return encode_description((types,))

    def _reflect_type(self, cls: type[Schema], version: int) -> ReflectedType:
        parent = parent_of(cls)
        inherited = len(parent.__lay_out__().fields) if parent else 0
        return ReflectedType(
            id=self[cls][1],
            extends_id=self[parent][1] if parent else None,
            fields=[self._reflect_field(f, version) for f in cls.__lay_out__().fields[inherited:]],
        )

    def _reflect_field(self, field: Field, version: int) -> ReflectedField:
        kind, container = field.kind, field.container
        if kind.cls is not None:
            return ReflectedField(field.name, container or kind.wire, self[kind.cls][1])
        if (scale := kind.quantized) and version >= 5:
            ends = struct.pack("<d", scale.min), struct.pack("<d", scale.max)
            described = (*ends, bytes([scale.bits]), bytes([scale.wrap]))
            return ReflectedField(field.name, kind.wire, quantized=described)
        if not container:
            return ReflectedField(field.name, kind.wire)
        if version >= 5:
            return ReflectedField(field.name, container, _NO_TYPE, kind.wire)
        return ReflectedField(field.name, f"{container}:{kind.wire}", _NO_TYPE)


def type_table(root: type[Schema]) -> TypeTable:
    return _cached_table(root, SchemaType.classes_defined)


@lru_cache(maxsize=256)
def _cached_table(root: type[Schema], _classes_defined: int) -> TypeTable:
    """Any new class may be a subclass that belongs in the table."""
    return TypeTable(root)
