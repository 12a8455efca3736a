"""A room's input class: how its fields are read, and how their values are made safe."""

from collections.abc import Callable, Mapping
from math import isfinite
from typing import Any, Generic, TypeVar

from relica.protocol.codes import ProtocolError
from relica.protocol.inputs import ReadValue, value_reader
from relica.schema import Schema

Input = TypeVar("Input", bound=Schema)

Ranges = Mapping[str, tuple[float, float]]


class InputForm(Generic[Input]):
    """Makes each input a new object of the class, which a game may keep."""

    def __init__(self, cls: type[Input], sanitize: Ranges | Callable[[Input], object]) -> None:
        if not (isinstance(cls, type) and issubclass(cls, Schema) and cls.__lay_out__().fields):
            raise TypeError(f"an input must be a Schema class with fields, not {cls!r}")
        fields = cls.__lay_out__().fields
        for field in fields:
            if field.container or field.kind.cls or field.shown_by:
                raise TypeError(
                    f"{cls.__name__}.{field.name} cannot be an input's field: the SDKs send only "
                    "numbers, strings and booleans, and none is Private"
                )
        self.cls = cls
        self.names = [field.name for field in fields]
        self.readers = [_reader(field.kind) for field in fields]
        self._ranges = {} if callable(sanitize) else sanitize
        self._sanitize = sanitize if callable(sanitize) else None
        for name, (low, high) in self._ranges.items():
            self.require_number(name, "sanitize")
            cls(**{name: low}), cls(**{name: high})  # Each end must be a value that it can hold.
            if not low <= high:
                raise ValueError(f"sanitize needs (lowest, highest) for {name}, not {low, high}")

    def require_number(self, name: str, option: str) -> None:
        fields = self.cls.__lay_out__().by_name
        if name not in self.names or fields[name].kind.wire in ("string", "boolean"):
            raise ValueError(f"{option} names {name!r}, which is no number of {self.cls.__name__}")

    def build(self, values: Mapping[int, Any]) -> Input:
        """Raises `ProtocolError` for a value that its field cannot hold."""
        given = {}
        for index, value in values.items():
            name = self.names[index]
            if name in self._ranges:
                low, high = self._ranges[name]
                value = min(value, high) if value >= low else low  # NaN becomes the lowest.
            elif type(value) is float and not isfinite(value):
                continue  # It would spread through the state, so the default stands in.
            given[name] = value
        try:
            built = self.cls(**given)
        except (TypeError, ValueError) as error:
            raise ProtocolError(str(error)) from None
        if self._sanitize:
            self._sanitize(built)
        return built

    def copy_of(self, source: Input | Mapping[str, Any]) -> Input:
        if isinstance(source, Mapping):
            return self.cls(**source)
        return self.cls(**{name: getattr(source, name) for name in self.names})


def _reader(kind: Any) -> ReadValue:
    if kind.wire != "quantized":
        return value_reader(kind.wire)
    read_step = value_reader(f"uint{kind.quantized.bits}")

    def read(data: bytes, offset: int) -> tuple[float, int]:
        step, end = read_step(data, offset)
        return kind.quantized.value_of(step), end

    return read
