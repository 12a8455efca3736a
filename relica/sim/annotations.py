"""Reads a game's annotations into the shapes that save and restore its classes."""

import dataclasses
import sys
from collections import abc
from collections.abc import Sequence
from enum import Enum, Flag
from itertools import combinations
from types import FunctionType, NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Final,
    ForwardRef,
    Literal,
    NamedTuple,
    NewType,
    Union,
    get_args,
    get_origin,
)

from relica.sim.declaring import own_annotations
from relica.sim.records import Field, Record, Tagged
from relica.sim.shapes import (
    SCALARS,
    Anything,
    Choice,
    Either,
    Fixed,
    Items,
    Shape,
    Table,
)

_SUPPORTED = "use int, bool, str, None, a list, tuple or dict, a Literal, an Enum or a dataclass"


class _Place(NamedTuple):
    """An annotation in the body of a class."""

    owner: type
    name: str
    annotation: Any

    def error(self, problem: str) -> TypeError:
        return TypeError(f"{self.owner.__name__}.{self.name} {problem}")

    def resolve(self, hint: Any) -> Any:
        """A part of it, without its quotes, and without the wrappers that only a checker needs."""
        if isinstance(hint, str | ForwardRef):
            return self.resolve(
                self._look_up(hint if isinstance(hint, str) else hint.__forward_arg__)
            )
        if get_origin(hint) in (Annotated, Final):
            return self.resolve(get_args(hint)[0])
        if isinstance(hint, NewType):
            return self.resolve(hint.__supertype__)
        if type(hint).__name__ == "TypeAliasType":
            return self.resolve(hint.__value__)
        return NoneType if hint is None else hint

    def _look_up(self, text: str) -> Any:
        module = sys.modules.get(self.owner.__module__)
        near = {name: each for name, each in vars(self.owner).items() if isinstance(each, type)}
        near[self.owner.__name__] = self.owner
        try:
            return eval(text, vars(module) if module else {}, near)
        except (NameError, AttributeError, SyntaxError, TypeError) as error:
            raise self.error(
                f"is declared as {text}, which cannot be read ({error}); define or import its "
                "names at the top of the module, and not only for type checking"
            ) from None


def _declared(kind: type, name: str) -> _Place | None:
    for base in kind.__mro__:
        if name in (annotations := own_annotations(base)):
            return _Place(base, name, annotations[name])
    return None


class ShapeReader:
    """Raises a `TypeError` that names the field, for an annotation that no save could keep."""

    def __init__(self, *, is_saved: bool) -> None:
        """A class that `is_saved` must come back as it was, so it cannot run code when made."""
        self._is_saved = is_saved
        self.records: dict[type, Record] = {}

    def attribute(self, kind: type, name: str) -> Shape | None:
        """As the nearest class declares it, or None if none does."""
        place = _declared(kind, name)
        return place and self.shape(place.annotation, place.owner, name)

    def shape(self, annotation: Any, owner: type, name: str) -> Shape:
        place = _Place(owner, name, annotation)
        try:
            return self._shape(annotation, place)
        except RecursionError:
            raise place.error("has a type that holds itself; use a dataclass, or Any") from None

    def _shape(self, annotation: Any, place: _Place) -> Shape:
        hint = place.resolve(annotation)
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if hint is Any:
            return Anything()
        if hint is float:
            return Shape("float", (float, int))
        if type(hint) is type and hint in SCALARS:
            return Shape("None" if hint is NoneType else hint.__name__, (hint,))
        if origin is Literal:
            return _choice(" | ".join(map(repr, arguments)), arguments, place)
        if origin in (Union, UnionType):
            return self._union(arguments, place)
        if origin is tuple and arguments and arguments[-1] is not ...:
            items = [self._shape(each, place) for each in arguments]
            return Fixed(f"tuple[{', '.join(item.name for item in items)}]", items)
        if origin in (list, tuple) or (origin is abc.Sequence and not self._is_saved):
            item = self._shape(arguments[0] if arguments else Any, place)
            if origin is tuple:
                return Items(f"tuple[{item.name}, ...]", tuple, item)
            return Items(f"list[{item.name}]", list, item)
        if origin is dict or (origin is abc.Mapping and not self._is_saved):
            return self._table(arguments or (str, Any), place)
        if isinstance(hint, type) and issubclass(hint, Enum) and not issubclass(hint, Flag):
            return _choice(hint.__name__, list(hint), place)
        if isinstance(hint, type) and dataclasses.is_dataclass(hint):
            return self._record(hint)
        if origin in (set, frozenset):
            raise place.error("is a set, which has no fixed order; use a list or a dict")
        spelled = hint.__name__ if isinstance(hint, type) else hint
        raise place.error(f"is declared as {spelled}, which JSON does not keep; {_SUPPORTED}")

    def _union(self, arguments: Sequence[Any], place: _Place) -> Shape:
        members = [self._shape(each, place) for each in arguments]
        name = " | ".join(member.name for member in members)
        if any(type(member) is Anything for member in members):
            return Anything()
        if len(records := [each for each in members if isinstance(each, Record)]) > 1:
            members = [_tagged(records, place), *(each for each in members if each not in records)]
        for one, other in combinations(members, 2):
            if ({*one.data_types} & {*other.data_types}) - ({*one.plain} & {*other.plain}):
                raise place.error(f"may be {one.name} or {other.name}, which are saved alike")
        return Either(name, members)

    def _table(self, arguments: Sequence[Any], place: _Place) -> Shape:
        key, item = (self._shape(each, place) for each in arguments)
        if set(key.data_types) not in ({str}, {int}):
            raise place.error(f"has keys of {key.name}, but a dict's keys are either str or int")
        return Table(f"dict[{key.name}, {item.name}]", key, item)

    def _record(self, kind: Any) -> Record:
        if kind in self.records:
            return self.records[kind]
        record = self.records[kind] = Record(kind)
        for mistake in self._mistakes(kind):
            raise TypeError(f"{kind.__name__} {mistake}")
        for field in dataclasses.fields(kind):
            if field.init:
                shape = self.attribute(kind, field.name)
                assert shape is not None
                has_no_default = field.default is field.default_factory is dataclasses.MISSING
                record.fields[field.name] = Field(field.name, shape, has_no_default)
        return record

    def _mistakes(self, kind: Any) -> abc.Iterator[str]:
        if "__dataclass_fields__" not in vars(kind):
            yield "needs @dataclass, as its base class has"
        if not self._is_saved:
            return
        init = kind.__init__
        has_own_init = type(init) is FunctionType and init.__code__.co_filename != "<string>"
        if has_own_init or hasattr(kind, "__post_init__") or not kind.__dataclass_params__.init:
            yield (
                "cannot have its own __init__ or __post_init__, which each restore would run "
                "again; make it in a function or a classmethod"
            )
        for name, field in kind.__dataclass_fields__.items():
            if not field.init or isinstance(field.type, dataclasses.InitVar):
                yield f"would not get its {name} back from a restore; make it an ordinary field"


def _choice(name: str, values: Sequence[Any], place: _Place) -> Choice:
    for each in values:
        if type(each.value if isinstance(each, Enum) else each) not in SCALARS:
            raise place.error(f"may be {each!r}, whose value is not a str, int, bool or None")
    return Choice(name, values)


def _tagged(records: list[Record], place: _Place) -> Tagged:
    name = " | ".join(record.name for record in records)
    for field in dataclasses.fields(records[0].kind):
        tags = [_tags(record.kind, field.name) for record in records]
        table = {tag: record for record, own in zip(records, tags, strict=True) for tag in own}
        if all(tags) and len(table) == sum(map(len, tags)):
            return Tagged(name, field.name, table)
    raise place.error(
        f"may be {name}, which a save cannot tell apart; give each a field such as "
        f'kind: Literal["{records[0].name.lower()}"]'
    )


def _tags(kind: type, name: str) -> list[tuple[type, Any]]:
    place = _declared(kind, name)
    hint = place and place.resolve(place.annotation)
    if not place or get_origin(hint) is not Literal:
        return []
    return list(_choice(name, get_args(hint), place).values)
