"""Turns one annotation into the field that checks and encodes its values."""

from enum import Enum, Flag
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NewType, TypeVar, Union, get_args, get_origin
from weakref import WeakKeyDictionary

from relica._core.schema.holders import DictField, ListField, NestedKind, SetField
from relica._core.schema.kinds import (
    BoolKind,
    ChoiceKind,
    FloatKind,
    IntKind,
    Kind,
    QuantizedKind,
    Scale,
    StrKind,
)
from relica._core.schema.nodes import ChildKind, Field, Node
from relica.schema.annotations import (
    IN_VIEW,
    INT64,
    NUMBER,
    TAKEN_OUT,
    WITH_OWNER,
    Filtered,
    Private,
    Quantized,
    Streamed,
    Wire,
    tag_bits,
)

_Mark = TypeVar("_Mark")
_COLLECTIONS = (list, dict, set)
_FIELD_MARKS = (Private, Filtered, Streamed)
_EXACT_IN_FLOAT32 = 2**24

picked_classes: WeakKeyDictionary[type, bool] = WeakKeyDictionary()
"""Classes in fields that pick their objects by view; true if one shows them until removed."""


def make_field(owner: type, name: str, annotation: Any, index: int) -> Field:
    label = f"{owner.__name__}.{name}"
    hint, optional, marks = _unwrap(annotation)
    container, arguments = get_origin(hint) or hint, get_args(hint)
    if container not in _COLLECTIONS:
        kind = _kind(label, hint, marks)
    elif optional:
        raise TypeError(f"{label} cannot be optional: leave the {container.__name__} empty")
    elif _find(marks, Quantized):
        raise TypeError(f"{label} is Quantized, so it must be a float")
    else:
        kind = _item_kind(owner, name, container, arguments)
    options = _marked_options(label, container, kind, marks) | {"optional": optional}
    slot = vars(owner)[name]
    if container is dict:
        return DictField(slot, kind, index, key_kind=_key_kind(label, arguments[0]), **options)
    field_type = ListField if container is list else SetField if container is set else Field
    return field_type(slot, kind, index, **options)


def _marked_options(label: str, container: Any, kind: Kind, marks: list[object]) -> dict[str, Any]:
    """Who sees the field, who sees the objects in it, and how fast they are sent."""
    private, streamed = _find(marks, Private), _find(marks, Streamed)
    of_objects = type(kind) is ChildKind
    options: dict[str, Any] = {"streamed": streamed}
    if streamed and not (of_objects and container in (set, dict)):
        raise TypeError(f"{label} is Streamed, so it must be a set or dict of Schema objects")
    if private:
        options["shown_by"] = tag_bits(private.tag or 0)
    if _find(marks, Filtered):
        if not (of_objects and container in _COLLECTIONS):
            raise TypeError(f"{label} is Filtered, so it must be a collection of Schema objects")
        options["items_shown_by"] = IN_VIEW
    elif private and not private.whole and kind.cls:
        # Colyseus lets in later items by itself only under a tag, and only in a collection.
        if (private.tag or not of_objects) and container in _COLLECTIONS:
            options["items_hidden_by"] = TAKEN_OUT
        else:
            options["items_shown_by"] = IN_VIEW | WITH_OWNER
    until_removed = "items_hidden_by" in options
    if kind.cls and (until_removed or "items_shown_by" in options):
        picked_classes[kind.cls] = until_removed or picked_classes.get(kind.cls, False)
    return options


def _unwrap(hint: Any) -> tuple[Any, bool, list[object]]:
    """The bare type, whether it may be None, and its `Annotated` marks."""
    optional = False
    marks: list[object] = []
    while True:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            hint = arguments[0]
            # Forgetting the brackets must not publish a secret.
            marks += [m() if m in _FIELD_MARKS else m for m in arguments[1:]]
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


def _key_kind(label: str, annotation: Any) -> Kind:
    hint, optional, marks = _unwrap(annotation)
    if (
        optional
        or not (hint in (str, int) or choices_of(hint))
        or any(isinstance(choice, bool) for choice in choices_of(hint))
    ):
        raise TypeError(f"the keys of {label} must be str or int, or an enum or Literal of those")
    return _kind(f"the key of an item of {label}", hint, marks)


def _item_kind(owner: type, name: str, container: type, arguments: tuple[Any, ...]) -> Kind:
    label = f"{owner.__name__}.{name}"
    if len(arguments) != (2 if container is dict else 1):
        raise TypeError(f"{label} must name its items' type, as in list[str] or dict[str, int]")
    hint, optional, marks = _unwrap(arguments[-1])
    if optional:
        raise TypeError(f"the items of {label} cannot be None: clients drop such items")
    if any(isinstance(mark, _FIELD_MARKS) for mark in marks):
        raise TypeError(
            f"{label} must carry Private, Filtered or Streamed itself, not on its items"
        )
    if _find(marks, Quantized):
        raise TypeError(f"the items of {label} cannot be Quantized: only a field can")
    if (get_origin(hint) or hint) not in _COLLECTIONS:
        return _kind(f"an item of {label}", hint, marks)
    if container is set:
        raise TypeError(f"{label} is a set, which cannot hold collections")
    # The handshake cannot describe a collection in a collection, so a class goes between them.
    schema: Any = next(base for base in owner.__mro__ if Node in base.__bases__)
    body = {"__annotations__": {"items": hint}, "__module__": owner.__module__}
    box = type(schema)(f"{owner.__name__}_{name}", (schema,), body)
    return NestedKind(f"an item of {label}", box, box.__lay_out__().fields[0])


def _kind(label: str, hint: Any, marks: list[object]) -> Kind:
    if steps := _find(marks, Quantized):
        if hint is not float:
            raise TypeError(f"{label} is Quantized, so it must be a float")
        return QuantizedKind(label, Scale(steps.min, steps.max, steps.bits, steps.wrap))
    # Unity reads a `number` as a float32, which would round a large int.
    wire = _find(marks, Wire) or (INT64 if hint is int else NUMBER)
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
        if all(isinstance(choice, int) and abs(choice) <= _EXACT_IN_FLOAT32 for choice in choices):
            marks = [NUMBER, *marks]
        for base in (bool, int, str):
            if all(isinstance(choice, base) for choice in choices):
                return ChoiceKind(_kind(label, base, marks), choices)
    raise TypeError(
        f"{label} is declared as {hint!r}, which clients cannot decode; use int, float, str, bool, "
        "a Literal, an IntEnum, a StrEnum, a Schema subclass, or a list, dict or set of these. "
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
