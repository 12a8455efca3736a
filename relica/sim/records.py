"""The shapes of a game's dataclasses."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from relica.sim.catalog import CatalogDict
from relica.sim.shapes import SCALARS, Mismatch, Seen, Shape, meet


class Field(NamedTuple):
    """One of a dataclass's fields."""

    name: str
    shape: Shape
    is_required: bool


class Record(Shape):
    """A dataclass, saved as an object with its fields in order."""

    data_types = (dict, CatalogDict)

    def __init__(self, kind: Any) -> None:
        super().__init__(kind.__name__)
        self.kind = kind
        self.value_types = (kind,)
        self.fields: dict[str, Field] = {}
        """Filled in afterwards, since a class may hold its own kind."""
        self.is_frozen = kind.__dataclass_params__.frozen
        self.has_dict = bool(kind.__dictoffset__)
        self._names = {field.name for field in dataclasses.fields(kind)}

    @property
    def is_positional(self) -> bool:
        """Whether the class takes all of its fields in order, which is quicker than by name."""
        own = [field for field in dataclasses.fields(self.kind) if field.init]
        return not any(field.kw_only for field in own)

    def load(self, data: Any) -> Any:
        if type(data) not in self.data_types:
            raise self.wrong(data)
        given = {}
        for name, shape, is_required in self.fields.values():
            if name in data:
                item = data[name]
                try:
                    given[name] = item if type(item) in shape.plain else shape.load(item)
                except Mismatch as mismatch:
                    raise mismatch.under(name) from None
            elif is_required:
                self._refuse_unknown(data)  # It may be the same field, misspelt or renamed.
                raise Mismatch(f"is missing, and has no default in {self.name}").under(name)
        if len(given) < len(data):
            self._refuse_unknown(data)
        return self.kind(**given)

    def dump(self, value: Any, seen: Seen) -> Any:
        if type(value) is not self.kind:
            raise self.wrong(value)
        if not self.is_frozen:
            meet(value, seen)
        data = {}
        try:
            for name, shape, _ in self.fields.values():
                item = getattr(value, name)
                data[name] = item if type(item) in shape.plain else shape.dump(item, seen)
        except Mismatch as mismatch:
            raise mismatch.under(name) from None
        except AttributeError:
            raise Mismatch("has been deleted").under(name) from None
        if self.has_dict and not vars(value).keys() <= self._names:
            self._refuse_unknown(vars(value))
        return data

    def _refuse_unknown(self, names: Iterable[Any]) -> None:
        for name in names:
            if name not in self.fields:
                raise Mismatch(f"is not a field of {self.name}").under(name)


class Tagged(Shape):
    """One of several dataclasses, told apart by a `Literal` field that each has."""

    data_types = Record.data_types

    def __init__(self, name: str, tag: str, records: Mapping[tuple[type, Any], Record]) -> None:
        super().__init__(name)
        self._tag = tag
        self._records = records
        self._by_class = {record.kind: record for record in records.values()}
        self.value_types = self._by_class.keys()

    def load(self, data: Any) -> Any:
        if type(data) not in self.data_types:
            raise self.wrong(data)
        tag = data.get(self._tag)
        if type(tag) not in SCALARS or (type(tag), tag) not in self._records:
            known = ", ".join(repr(each) for _, each in self._records)
            raise Mismatch(f"is {tag!r:.40}, but must be one of {known}").under(self._tag)
        return self._records[type(tag), tag].load(data)

    def dump(self, value: Any, seen: Seen) -> Any:
        if type(value) not in self._by_class:
            raise self.wrong(value)
        return self._by_class[type(value)].dump(value, seen)
