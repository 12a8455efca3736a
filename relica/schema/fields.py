"""Turns one annotation into the field that checks and encodes its values."""

from enum import Enum, Flag
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NewType, TypeVar, Union, get_args, get_origin

from relica._core.schema.containers import DictField, ListField
from relica._core.schema.kinds import BoolKind, ChoiceKind, FloatKind, IntKind, Kind, StrKind
from relica._core.schema.nodes import ChildKind, Field, Node
from relica.schema.annotations import NUMBER, Filtered, Private, Wire, tag_bits

_Mark = TypeVar("_Mark")


def make_field(owner: type, name: str, annotation: Any, index: int) -> Field:
    label = f"{owner.__name__}.{name}"
    hint, optional, marks = _unwrap(annotation)
    private, filtered = _find(marks, Private), _find(marks, Filtered) is not None
    container = get_origin(hint) or hint
    if container in (list, dict):
        if optional:
            raise TypeError(f"{label} cannot be optional: leave the {container.__name__} empty")
        field_type: type[Field] = ListField if container is list else DictField
        kind = _item_kind(label, container, get_args(hint))
    else:
        field_type, kind = Field, _kind(label, hint, marks)
    if filtered and (field_type is Field or kind.cls is None):
        raise TypeError(f"{label} is Filtered, so it must be a list or dict of Schema objects")
    shown_by = tag_bits(private.tag) if private else 0
    slot = vars(owner)[name]
    return field_type(slot, kind, index, optional=optional, shown_by=shown_by, filtered=filtered)


def _unwrap(hint: Any) -> tuple[Any, bool, list[object]]:
    """The bare type, whether it may be None, and its `Annotated` marks."""
    optional = False
    marks: list[object] = []
    while True:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            hint = arguments[0]
            # Forgetting the brackets must not publish a secret.
            marks += [m() if m is Private or m is Filtered else m for m in arguments[1:]]
        elif origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
            optional, hint = True, arguments[1 - arguments.index(NoneType)]
        elif isinstance(hint, NewType):
            hint = hint.__supertype__
        elif hasattr(hint, "__value__"):  # An alias made by the `type` statement.
            hint = hint.__value__
        else:
            return hint, optional, marks


def _find(marks: list[object], mark_type: type[_Mark]) -> _Mark | None:
    return next((mark for mark in reversed(marks) if isinstance(mark, mark_type)), None)


def _item_kind(label: str, container: type, arguments: tuple[Any, ...]) -> Kind:
    if container is dict and (len(arguments) != 2 or _unwrap(arguments[0])[:2] != (str, False)):
        raise TypeError(f"{label} must be declared as dict[str, ITEM]: clients' keys are strings")
    if not arguments:
        raise TypeError(f"{label} must name its items' type, as in list[str]")
    hint, optional, marks = _unwrap(arguments[-1])
    if optional:
        raise TypeError(f"the items of {label} cannot be None: clients drop such items")
    if _find(marks, Private) or _find(marks, Filtered):
        raise TypeError(f"{label} must carry Private or Filtered itself, not on its items")
    if (get_origin(hint) or hint) in (list, dict):
        raise TypeError(f"{label} cannot hold collections: wrap the inner one in a Schema class")
    return _kind(f"an item of {label}", hint, marks)


def _kind(label: str, hint: Any, marks: list[object]) -> Kind:
    wire = _find(marks, Wire) or NUMBER
    if hint is int:
        return IntKind(label, wire.name, wire.width, wire.low, wire.high)
    if hint is float:
        return FloatKind(label, wire.name, wire.width)
    if hint is str:
        return StrKind(label, "string")
    if hint is bool:
        return BoolKind(label, "boolean")
    if isinstance(hint, type) and issubclass(hint, Node) and Node not in hint.__bases__:
        return ChildKind(label, hint)
    if choices := choices_of(hint):
        for base in (bool, int, str):
            if all(isinstance(choice, base) for choice in choices):
                return ChoiceKind(_kind(label, base, marks), choices)
    raise TypeError(
        f"{label} is declared as {hint!r}, which clients cannot decode; use int, float, str, bool, "
        "a Literal, an IntEnum, a StrEnum, a Schema subclass, or a list or dict of one of these. "
        "A name that starts with _ stays on the server and may hold anything"
    )


def choices_of(annotation: Any) -> tuple[object, ...]:
    """The values that a Literal or an enum allows."""
    hint = _unwrap(annotation)[0]
    if isinstance(hint, type) and issubclass(hint, Enum) and not issubclass(hint, Flag):
        return tuple(hint)
    return get_args(hint) if get_origin(hint) is Literal else ()


def empty_value(annotation: Any) -> object:
    """Where a primitive field with no default starts."""
    choices = choices_of(annotation)
    return choices[0] if choices else _unwrap(annotation)[0]()
