"""The TypeScript for a typed simulation's events, whose values travel as they would be saved."""

from collections.abc import Mapping
from types import NoneType

from relica.cli.codegen.typescript_shapes import Shapes, Way, array, key, labels, literal, union
from relica.sim.annotations import ShapeReader
from relica.sim.records import Record, Tagged
from relica.sim.shapes import Anything, Choice, Either, Fixed, Items, Shape, Table

_ANY_EVENT = "[kind: string, tick: number, seq: number, ...values: unknown[]]"
_SCALARS = {int: "number", float: "number", str: "string", bool: "boolean", NoneType: "null"}


def event_types(events: Mapping[str, type], shapes: Shapes) -> list[str]:
    """A tuple for each kind."""
    writer = _EventWriter(shapes)
    return [writer.event(kind, cls) for kind, cls in events.items()] or [_ANY_EVENT]


class _EventWriter:
    """Reads classes as a simulation does, which allows unions that msgspec does not."""

    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._reader = ShapeReader(is_saved=False)

    def event(self, kind: str, cls: type) -> str:
        fields = self._record(cls).fields
        names = labels(["kind", "tick", "seq", *fields])
        types = [literal(kind), "number", "number"]
        types += [self._write(field.shape) for field in fields.values()]
        return f"[{', '.join(map('{}: {}'.format, names, types))}]"

    def _record(self, cls: type) -> Record:
        self._reader.shape(cls, cls, "")
        return self._reader.records[cls]

    def _write(self, shape: Shape) -> str:
        match shape:
            case Anything():
                return "unknown"
            case Choice():
                return union(literal(value) for _, value in shape.values)
            case Items():
                return array(self._write(shape.item))
            case Fixed():
                return f"[{', '.join(map(self._write, shape.items))}]"
            case Table():
                return f"Record<string, {self._write(shape.item)}>"
            case Either():
                return union(map(self._write, shape.members))
            case Tagged():
                return union(self._write(self._record(cls)) for cls in shape.value_types)
            case Record():
                return self._shapes.named(
                    shape.kind, Way.TO_CLIENT, lambda name: self._declare(name, shape)
                )
        return union(sorted(_SCALARS[kind] for kind in shape.plain))

    def _declare(self, name: str, record: Record) -> list[str]:
        fields = record.fields.values()
        lines = [f"  {key(field.name)}: {self._write(field.shape)};" for field in fields]
        return [f"export interface {name} {{", *lines, "}"]
