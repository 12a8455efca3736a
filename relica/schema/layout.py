"""Reads a class body into a layout. It happens at first use, so annotations may look ahead."""

import ast
import dataclasses
import sys
from collections import deque
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from types import FrameType
from typing import Any, NamedTuple, get_type_hints

from relica._core.schema.kinds import Kind
from relica._core.schema.nodes import Field, Layout
from relica.schema.fields import empty_value, make_field

# An operation and a field's index share one byte, and the last value is taken.
MAX_FIELDS = 63
_MISSING = dataclasses.MISSING
_EMPTY_MAKERS: dict[str, Callable[[], object]] = {
    make.__name__: make for make in (bool, bytes, deque, dict, float, int, list, set, str)
}


class Body(NamedTuple):
    """What a class statement said of fields, and the frame in which its annotations make sense."""

    annotations: dict[str, Any]
    defaults: dict[str, object]
    frame: FrameType


def all_annotations(namespace: dict[str, Any]) -> dict[str, Any]:
    annotations: dict[str, Any] = namespace.get("__annotations__", {})
    if sys.version_info >= (3, 14):
        import annotationlib

        if annotate := annotationlib.get_annotate_from_class_namespace(namespace):
            annotations = annotationlib.call_annotate_function(
                annotate, annotationlib.Format.FORWARDREF
            )
    return annotations


def field_annotations(namespace: dict[str, Any]) -> dict[str, Any]:
    return {
        name: annotation
        for name, annotation in all_annotations(namespace).items()
        if "ClassVar" not in str(annotation).partition("[")[0]
    }


class Declaration:
    """A class's fields, inherited ones first, with what each starts as."""

    def __init__(self, parent: "Declaration | None" = None) -> None:
        self.fields: dict[str, Field] = dict(parent.fields) if parent else {}
        self.hints: dict[str, Any] = dict(parent.hints) if parent else {}
        self.defaults: dict[str, object] = dict(parent.defaults) if parent else {}

    def read(self, cls: type, body: Body) -> None:
        if "__dataclass_fields__" in vars(cls):
            raise TypeError(f"{cls.__name__} is a Schema, which takes the place of @dataclass")
        for name, annotation in body.annotations.items():
            if not name.startswith("_"):
                self._add_field(cls, name, _evaluate(cls, name, annotation, body.frame))
                continue
            self._add_field(cls, name, Any)
            if empty := _EMPTY_MAKERS.get(_outer_name(annotation)):
                self.defaults.setdefault(name, dataclasses.field(default_factory=empty))
        self.defaults |= body.defaults

    def _add_field(self, cls: type, name: str, hint: Any) -> None:
        owner = cls.__name__
        index = sum(field.index >= 0 for field in self.fields.values())
        if name in self.fields:
            if hint != self.hints[name]:
                raise TypeError(
                    f"{owner}.{name} is inherited: its default may change, not its type"
                )
        elif name.startswith("_"):
            self.fields[name] = Field(vars(cls)[name], Kind(name), -1, optional=True)
        elif index < MAX_FIELDS:
            self.fields[name] = make_field(cls, name, hint, index)
        else:
            raise TypeError(f"{owner} has over {MAX_FIELDS} fields; move some into a child object")
        self.hints[name] = hint

    def layout(self) -> Layout:
        constants: dict[str, object] = {}
        factories: dict[str, Callable[[], object]] = {}
        for name, field in self.fields.items():
            default, factory = _split_default(self.defaults.get(name, _MISSING))
            if factory is not None:
                factories[name] = factory
            elif default is _MISSING:
                if field.optional or field.container:
                    continue
                if field.kind.cls is None:
                    constants[name] = empty_value(self.hints[name])
                else:
                    factories[name] = partial(_new_child, field.kind.cls, field.kind.label)
            elif not field.container and isinstance(default, int | float | str | None):
                constants[name] = default
            elif not (field.container and default in ([], {})):
                factories[name] = partial(deepcopy, default)
        return Layout(list(self.fields.values()), constants, factories)


def _outer_name(annotation: Any) -> str:
    """`list` for `list[T]`. Nothing is evaluated, as T may be imported for type checkers alone."""
    if not isinstance(annotation, str):
        return getattr(annotation, "__name__", "")
    tree = ast.parse(annotation, mode="eval").body
    outer = tree.value if isinstance(tree, ast.Subscript) else tree
    return getattr(outer, "id", getattr(outer, "attr", ""))


def _new_child(cls: type, label: str) -> object:
    try:
        return cls()
    except RecursionError:
        raise TypeError(f"{label} never ends; declare it as `{cls.__name__} | None`") from None


def _split_default(default: object) -> tuple[object, Callable[[], object] | None]:
    if not isinstance(default, dataclasses.Field):
        return default, None
    return default.default, None if default.default_factory is _MISSING else default.default_factory


def _evaluate(cls: type, name: str, annotation: Any, frame: FrameType) -> Any:
    holder = type("Holder", (), {"__annotations__": {name: annotation}})
    local_names = {**frame.f_locals, **_nested_classes(cls), cls.__name__: cls}
    try:
        return get_type_hints(holder, frame.f_globals, local_names, include_extras=True)[name]
    except NameError as error:
        raise TypeError(f"the type of {cls.__name__}.{name} cannot be found: {error}") from None


def _nested_classes(cls: type) -> dict[str, type]:
    return {name: value for name, value in vars(cls).items() if isinstance(value, type)}


def mark_loops(cls: type) -> None:
    """Flags the fields by which a `cls` could come to contain itself; only those pay for a check.

    A class that has no layout has no instances, and gets its turn here when it is laid out.
    """
    if not any(cls in reachable(child) for _, child in _child_kinds(cls)):
        return
    for member in reachable(cls):
        for kind, child in _child_kinds(member):
            kind.may_loop = kind.may_loop or cls in reachable(child)


def _child_kinds(cls: Any) -> Iterator[tuple[Kind, type]]:
    for field in cls.__layout__.fields if cls.__layout__ else ():
        if field.kind.cls is not None:
            yield field.kind, field.kind.cls


def reachable(*starts: type) -> set[type]:
    """These classes, and those of all that their objects could be or hold."""
    found: set[type] = set()
    pending = list(starts)
    while pending:
        cls = pending.pop()
        if cls not in found:
            found.add(cls)
            pending += cls.__subclasses__()
            pending += [child for _, child in _child_kinds(cls)]
    return found
