"""Turns JSON data into a game's own classes and back, and checks it both ways."""

from collections.abc import Collection, Iterable, Sequence
from enum import Enum
from typing import Any

from relica.sim.catalog import CatalogDict, CatalogList
from relica.sim.plain import child_path

SCALARS = frozenset((type(None), bool, int, float, str))

Seen = set[int]
"""The ids of the lists, dicts and objects that a dump has met."""


class Mismatch(ValueError):
    """Data that does not fit its annotation. The message names the place."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.problem = problem
        self.root = "the value"
        self._keys: list[Any] = []

    def under(self, key: Any) -> "Mismatch":
        self._keys.append(key)
        return self

    @property
    def path(self) -> str:
        path = self.root
        for key in reversed(self._keys):
            path = child_path(path, key)
        return path

    def __str__(self) -> str:
        return f"{self.path} {self.problem}"


class MetTwice(Mismatch):
    """A restore would make two objects of this one."""

    def __init__(self, identity: int) -> None:
        super().__init__("is in two places")
        self.identity = identity


class Shape:
    """What an annotation allows. On its own, it allows the scalar types in `plain`."""

    plain: Collection[type] = ()
    """The types of value that are their own data, so that a container need not ask."""
    data_types: Collection[type] = ()
    value_types: Collection[type] = ()

    def __init__(self, name: str, plain: Iterable[type] = ()) -> None:
        self.name = name
        if plain:
            self.plain = self.data_types = self.value_types = frozenset(plain)

    def load(self, data: Any) -> Any:
        if type(data) not in self.plain:
            raise self.wrong(data)
        return data

    def dump(self, value: Any, seen: Seen) -> Any:
        return self.load(value)

    def wrong(self, value: Any) -> Mismatch:
        kind = type(value)
        found = f"{value!r:.40}" if kind in SCALARS else f"of type {kind.__name__}"
        return Mismatch(f"is {found}, but is declared as {self.name}")


def meet(value: Any, seen: Seen) -> None:
    if (identity := id(value)) in seen:
        raise MetTwice(identity)
    seen.add(identity)


class Choice(Shape):
    """A `Literal` or an `Enum`: one of some values, each saved as a scalar."""

    def __init__(self, name: str, values: Iterable[Any]) -> None:
        super().__init__(name)
        # With its type, since 1 and True are equal.
        saved = [(each.value if isinstance(each, Enum) else each, each) for each in values]
        self.values = {(type(data), data): value for data, value in saved}
        self._data = {(type(value), value): data for data, value in saved}
        self.data_types = {kind for kind, _ in self.values}
        self.value_types = {kind for kind, _ in self._data}

    def load(self, data: Any) -> Any:
        try:
            return self.values[type(data), data]
        except (KeyError, TypeError):
            raise self.wrong(data) from None

    def dump(self, value: Any, seen: Seen) -> Any:
        try:
            return self._data[type(value), value]
        except (KeyError, TypeError):
            raise self.wrong(value) from None


class Items(Shape):
    """A list or a tuple of any length, with one shape for all of its items."""

    data_types = (list, CatalogList, tuple)

    def __init__(self, name: str, kind: type, item: Shape) -> None:
        super().__init__(name)
        self.kind = kind
        self.item = item
        self.value_types = (list, CatalogList) if kind is list else (tuple,)

    def load(self, data: Any) -> Any:
        if type(data) not in self.data_types:
            raise self.wrong(data)
        shape, items = self.item, []
        try:
            for item in data:
                items.append(item if type(item) in shape.plain else shape.load(item))
        except Mismatch as mismatch:
            raise mismatch.under(len(items)) from None
        return items if self.kind is list else tuple(items)

    def dump(self, value: Any, seen: Seen) -> Any:
        if type(value) not in self.value_types:
            raise self.wrong(value)
        if type(value) is list:
            meet(value, seen)
        shape, items = self.item, []
        try:
            for item in value:
                items.append(item if type(item) in shape.plain else shape.dump(item, seen))
        except Mismatch as mismatch:
            raise mismatch.under(len(items)) from None
        return items


class Fixed(Shape):
    """A tuple with a shape for each place."""

    data_types = Items.data_types
    value_types = (tuple,)

    def __init__(self, name: str, items: Sequence[Shape]) -> None:
        super().__init__(name)
        self.items = items

    def load(self, data: Any) -> Any:
        return tuple(self._convert(data, self.data_types, None))

    def dump(self, value: Any, seen: Seen) -> Any:
        return self._convert(value, self.value_types, seen)

    def _convert(self, given: Any, kinds: Collection[type], seen: Seen | None) -> list[Any]:
        if type(given) not in kinds:
            raise self.wrong(given)
        if len(given) != len(self.items):
            raise Mismatch(f"has {len(given)} items, but is declared as {self.name}")
        items = []
        try:
            for shape, item in zip(self.items, given, strict=True):
                items.append(shape.load(item) if seen is None else shape.dump(item, seen))
        except Mismatch as mismatch:
            raise mismatch.under(len(items)) from None
        return items


class Table(Shape):
    """A dict. JSON's keys are strings, so an integer key is saved as its digits."""

    data_types = value_types = (dict, CatalogDict)

    def __init__(self, name: str, key: Shape, item: Shape) -> None:
        super().__init__(name)
        self.key = key
        self.item = item
        self._is_numbered = int in key.data_types

    def load(self, data: Any) -> Any:
        if type(data) not in self.data_types:
            raise self.wrong(data)
        shape, table = self.item, {}
        for text, item in data.items():
            try:
                key = self.key.load(_number(text) if self._is_numbered else text)
            except Mismatch:
                raise self._wrong_key(text) from None
            try:
                table[key] = item if type(item) in shape.plain else shape.load(item)
            except Mismatch as mismatch:
                raise mismatch.under(key) from None
        return table

    def dump(self, value: Any, seen: Seen) -> Any:
        if type(value) not in self.value_types:
            raise self.wrong(value)
        if type(value) is dict:
            meet(value, seen)
        keys, shape, table = self.key, self.item, {}
        for key, item in value.items():
            try:
                text = str(key if type(key) in keys.plain else keys.dump(key, seen))
            except Mismatch:
                raise self._wrong_key(key) from None
            try:
                table[text] = item if type(item) in shape.plain else shape.dump(item, seen)
            except Mismatch as mismatch:
                raise mismatch.under(key) from None
        return table

    def _wrong_key(self, key: Any) -> Mismatch:
        return Mismatch(f"has the key {key!r:.80}, but its keys are declared as {self.key.name}")


def _number(text: Any) -> Any:
    """Only its own spelling, or "1" and "01" would become one key."""
    try:
        return number if type(text) is str and str(number := int(text)) == text else text
    except ValueError:
        return text


class Anything(Shape):
    """`Any`, which stands for plain JSON data."""

    def __init__(self) -> None:
        super().__init__("Any, which holds only dicts, lists, str, int, bool and None", SCALARS)
        items, table = Items("list", list, self), Table("dict", Shape("str", [str]), self)
        self._shapes: dict[type, Shape] = {
            list: items,
            CatalogList: items,
            dict: table,
            CatalogDict: table,
        }

    def load(self, data: Any) -> Any:
        if type(data) in SCALARS:
            return data
        return self._shape_for(list(data) if type(data) is tuple else data).load(data)

    def dump(self, value: Any, seen: Seen) -> Any:
        return value if type(value) in SCALARS else self._shape_for(value).dump(value, seen)

    def _shape_for(self, value: Any) -> Shape:
        if type(value) not in self._shapes:
            raise self.wrong(value)
        return self._shapes[type(value)]


class Either(Shape):
    """A union whose members are saved as different types of JSON."""

    def __init__(self, name: str, members: Sequence[Shape]) -> None:
        super().__init__(name, [kind for member in members for kind in member.plain])
        self.members = members
        self._by_data = {kind: member for member in members for kind in member.data_types}
        self._by_value = {kind: member for member in members for kind in member.value_types}
        self.data_types, self.value_types = self._by_data.keys(), self._by_value.keys()

    def load(self, data: Any) -> Any:
        if type(data) not in self._by_data:
            raise self.wrong(data)
        return self._by_data[type(data)].load(data)

    def dump(self, value: Any, seen: Seen) -> Any:
        if type(value) not in self._by_value:
            raise self.wrong(value)
        return self._by_value[type(value)].dump(value, seen)
