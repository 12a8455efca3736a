"""The TypeScript for any type that msgspec can check, as it looks at the other end of the wire."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, Flag, auto
from itertools import chain
from types import NoneType
from typing import Any

from msgspec import NODEFAULT, UNSET, inspect

from relica.cli.codegen.source import Names, pascal_case, to_ascii

_RECORDS = (inspect.StructType, inspect.DataclassType, inspect.TypedDictType)
_SIMPLE: dict[type, str] = {
    inspect.NoneType: "null",
    inspect.BoolType: "boolean",
    inspect.IntType: "number",
    inspect.FloatType: "number",
    inspect.StrType: "string",
    inspect.DateType: "string",
    inspect.TimeType: "string",
    inspect.TimeDeltaType: "string",
    inspect.UUIDType: "string",
    inspect.DecimalType: "string",
    inspect.BytesType: "Uint8Array",
    inspect.ByteArrayType: "Uint8Array",
    inspect.DateTimeType: "Date | string",
}
_ANY_ROW = "(number | bigint | string | boolean | null)[]"
_WORDS_THAT_NO_LABEL_CAN_BE = """
    break case catch class const continue debugger default delete do else enum export extends false
    finally for function if import in instanceof new null return super switch this throw true try
    typeof var void while with
"""


class Way(Enum):
    """A sender may leave out a field that has a default. A receiver always gets it."""

    TO_SERVER = auto()
    TO_CLIENT = auto()


def literal(value: object) -> str:
    return json.dumps(value.value if isinstance(value, Enum) else value)


def key(name: str | int) -> str:
    is_bare = re.fullmatch(
        r"\d+" if isinstance(name, int) else r"[A-Za-z_]\w*", str(name), re.ASCII
    )
    return str(name) if is_bare else literal(str(name))


def union(members: Iterable[str]) -> str:
    return " | ".join(dict.fromkeys(members)) or "never"


def array(item: str) -> str:
    return f"Array<{item}>" if " " in item else f"{item}[]"


def labels(names: Iterable[str]) -> list[str]:
    """For the places of a tuple."""
    taken = Names(_WORDS_THAT_NO_LABEL_CAN_BE.split())
    return [taken.take(to_ascii(name)) for name in names]


class Shapes:
    """Writes types, and collects the named ones that they refer to."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._named: dict[tuple[Any, Way], str] = {}
        self._declarations: list[list[str]] = []

    def declarations(self) -> list[list[str]]:
        return self._declarations

    def type_of(self, shape: Any, way: Way) -> str:
        return self._write(_inspected(shape), way)

    def reply(self, shape: Any) -> str:
        """A handler that returns None answers with no value."""
        members = _members(_inspected(NoneType if shape is None else shape))
        written = (self._write(member, Way.TO_CLIENT) for member in members)
        return union("undefined" if each == "null" else each for each in written)

    def rows(self, views: Iterable[Any]) -> str:
        """The rows that these views are declared to hold, by id if all their ids are known."""
        rows: dict[Any, list[str]] = {}
        for view in views:
            for row_id, row in _rows_in(_inspected(view)):
                written = self._write(row, Way.TO_CLIENT)
                rows.setdefault(row_id, []).append(_ANY_ROW if "unknown" in written else written)
        if None in rows:
            return f"Record<string | number, {union(chain(*rows.values()))}>"
        members = (f"{key(row_id)}: {union(each)}" for row_id, each in rows.items())
        return f"{{ {'; '.join(members)} }}"

    def named(self, cls: type, way: Way, declare: Callable[[str], list[str]]) -> str:
        """The name of the type of `cls`, which `declare` is given the first time."""
        if (cls, way) not in self._named:
            name = pascal_case(cls.__name__)
            if way is Way.TO_CLIENT and (cls, Way.TO_SERVER) in self._named:
                name += "Received"
            name = self._named[cls, way] = self._names.take(name)
            self._declarations.append(declare(name))
        return self._named[cls, way]

    def _write(self, info: inspect.Type, way: Way) -> str:
        match info:
            case inspect.Metadata():
                return self._write(info.type, way)
            case inspect.UnionType():
                return union(self._write(member, way) for member in info.types)
            case inspect.LiteralType():
                return union(map(literal, info.values))
            case inspect.EnumType():
                return "number" if issubclass(info.cls, Flag) else union(map(literal, info.cls))
            case inspect.CollectionType():
                return array(self._write(info.item_type, way))
            case inspect.TupleType():
                return f"[{', '.join(self._write(item, way) for item in info.item_types)}]"
            case inspect.DictType():
                return self._mapping(info, way)
        if isinstance(info, (*_RECORDS, inspect.NamedTupleType)):
            return self.named(info.cls, way, lambda name: self._declare(name, info, way))
        return _SIMPLE.get(type(info), "unknown")

    def _mapping(self, info: inspect.DictType, way: Way) -> str:
        keys, values = self._write(info.key_type, way), self._write(info.value_type, way)
        if keys.startswith('"'):
            return f"Partial<Record<{keys}, {values}>>"
        if keys in ("string", "unknown") or way is Way.TO_CLIENT:
            return f"Record<string, {values}>"
        return f"Map<{keys}, {values}>"  # An object's keys would arrive as strings.

    def _declare(self, name: str, info: Any, way: Way) -> list[str]:
        tag = getattr(info, "tag", None)
        if isinstance(info, inspect.NamedTupleType) or getattr(info, "array_like", False):
            items = [] if tag is None else [f"tag: {literal(tag)}"]
            return [
                f"export type {name} = [{', '.join(items + self._labelled(info.fields, way))}];"
            ]
        lines = [] if tag is None else [f"  {key(info.tag_field)}: {literal(tag)};"]
        for field in info.fields:
            mark = "?" if _may_be_missing(info, field, way) else ""
            lines.append(f"  {key(field.encode_name)}{mark}: {self._write(field.type, way)};")
        return [f"export interface {name} {{", *lines, "}"]

    def _labelled(self, fields: Sequence[inspect.Field], way: Way) -> list[str]:
        return [
            f"{label}{'?' if way is Way.TO_SERVER and not field.required else ''}: "
            f"{self._write(field.type, way)}"
            for label, field in zip(labels(field.name for field in fields), fields, strict=True)
        ]


def _inspected(shape: Any) -> inspect.Type:
    """A return annotation may be of a kind that msgspec can write but not describe."""
    try:
        return inspect.type_info(shape)
    except (NameError, TypeError):
        return inspect.AnyType()


def _rows_in(view: inspect.Type) -> list[tuple[Any, inspect.Type]]:
    """Each id with its row. None stands for any id."""
    if isinstance(view, inspect.TypedDictType):
        return [(field.name, field.type) for field in view.fields]
    if not isinstance(view, inspect.DictType):
        return [(None, inspect.AnyType())]
    return [(row_id, view.value_type) for row_id in getattr(view.key_type, "values", [None])]


def _members(info: inspect.Type) -> tuple[inspect.Type, ...]:
    return info.types if isinstance(info, inspect.UnionType) else (info,)


def _may_be_missing(owner: Any, field: inspect.Field, way: Way) -> bool:
    if field.required:
        return False
    if way is Way.TO_SERVER or isinstance(owner, inspect.TypedDictType):
        return True
    omits_defaults = getattr(getattr(owner.cls, "__struct_config__", None), "omit_defaults", False)
    return bool(omits_defaults) or field.default is UNSET or _has_no_default(field)


def _has_no_default(field: inspect.Field) -> bool:
    return field.default is NODEFAULT and field.default_factory is NODEFAULT
