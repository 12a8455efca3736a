"""A state's classes, as clients must declare them."""

from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from relica._core.schema.kinds import Scale
from relica._core.schema.nodes import Field
from relica.cli.codegen.rooms import RoomType
from relica.cli.codegen.source import Names, Sdk, pascal_case
from relica.errors import SetupError
from relica.schema import Schema
from relica.schema.fields import choices_of
from relica.schema.model import parent_of
from relica.schema.reflection import type_table

ONLY_JAVASCRIPT = ("set", "stream", "bigint64", "biguint64")


class StateField(NamedTuple):
    """One field. Its `item` is a class's name if it `holds_objects`, or else a wire type."""

    name: str
    position: int
    container: str | None
    item: str
    holds_objects: bool
    may_be_absent: bool
    choices: tuple[object, ...]
    quantized: Scale | None


class StateClass(NamedTuple):
    """One class, with the fields that it adds to its parent's. Only those of state have an id."""

    name: str
    id: int | None
    parent: "StateClass | None"
    fields: list[StateField]

    def all_fields(self) -> list[StateField]:
        return [*(self.parent.all_fields() if self.parent else ()), *self.fields]


def schema_classes(room: RoomType, sdk: Sdk) -> list[type[Schema]]:
    """In the handshake's order, by which Unity tells apart classes that have the same fields."""
    roots = filter(None, [room.state, room.input if sdk >= Sdk.v18 else None])
    return list(dict.fromkeys(cls for root in roots for cls in type_table(root).parents_first()))


def state_classes(room: RoomType, sdk: Sdk, names: Names) -> dict[Any, StateClass]:
    """Those of the room's state and its input, by their Python classes."""
    ids = dict(type_table(room.state).values()) if room.state else {}
    named = {cls: names.take(pascal_case(cls.__name__)) for cls in schema_classes(room, sdk)}
    described: dict[Any, StateClass] = {}
    for cls, name in named.items():
        parent = described.get(parent_of(cls))
        own = cls.__lay_out__().fields[len(parent.all_fields()) if parent else 0 :]
        fields = [_describe(field, cls.__declaration__.hints[field.name], named) for field in own]
        described[cls] = StateClass(name, ids.get(cls), parent, fields)
    return described


def _describe(field: Field, hint: Any, named: dict[Any, str]) -> StateField:
    kind = field.kind
    return StateField(
        field.name,
        field.index,
        field.container,
        item=named[kind.cls] if kind.cls else kind.wire,
        holds_objects=kind.cls is not None,
        may_be_absent=field.optional or bool(field.shown_by),
        choices=choices_of(_item_hint(hint) if field.container else hint),
        quantized=kind.quantized,
    )


def _item_hint(hint: Any) -> Any:
    while get_origin(hint) is Annotated:
        hint = get_args(hint)[0]
    return (get_args(hint) or [None])[-1]


def refuse_unreadable(
    classes: Iterable[StateClass], client: str, sdk: Sdk, never: Iterable[str] = ()
) -> None:
    """`never` names the containers and wire types that no generation of this client reads."""
    unreadable = {*never, *(("set", "stream", "quantized") if sdk < Sdk.v18 else ())}
    for cls in classes:
        for field in cls.fields:
            for kind in unreadable & {field.container, None if field.holds_objects else field.item}:
                raise SetupError(
                    f"{cls.name}.{field.name} is of the type {kind}, which the {client} SDK {sdk} "
                    "cannot decode; declare it another way"
                )
