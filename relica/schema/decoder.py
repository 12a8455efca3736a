"""A client's side of the format, for tests and bots: Relica's bytes in, dicts and lists out."""

from dataclasses import dataclass, field
from struct import Struct
from struct import error as StructError
from typing import Any, NamedTuple

from relica._core.schema.kinds import Scale
from relica.protocol.codes import ProtocolError
from relica.protocol.primitives import decode_num, decode_str

_CLEAR, _DELETE, _ADD, _TYPE_ID, _SELECT = 0x0A, 0x40, 0x80, 0xD5, 0xFF
_FIXED = {
    name: Struct("<" + letter)
    for letter, names in {
        "?": "boolean",
        "b": "int8",
        "B": "uint8",
        "h": "int16",
        "H": "uint16",
        "i": "int32",
        "I": "uint32",
        "q": "int64 bigint64",
        "Q": "uint64 biguint64",
        "f": "float32",
        "d": "float64",
    }.items()
    for name in names.split()
}


class _Field(NamedTuple):
    """A field, as the handshake described it."""

    name: str
    item: str | int | Scale  # A primitive's name, a class's id, or a quantized float's steps.
    container: str | None = None


_REFLECTION = {
    0: [_Field("types", 1, "array")],
    1: [_Field("id", "number"), _Field("extends", "number"), _Field("fields", 2, "array")],
    2: [
        _Field("name", "string"),
        _Field("type", "string"),
        _Field("class", "number"),
        _Field("primitive", "string"),
        _Field("quantized", 3),
    ],
    3: [
        _Field("low", "float64"),
        _Field("high", "float64"),
        _Field("bits", "uint8"),
        _Field("wrap", "boolean"),
    ],
}


@dataclass(slots=True, eq=False)
class _Ref:
    """An object, whose shape is its fields, or a collection, whose shape is its own field."""

    id: int
    value: Any
    shape: list[_Field] | _Field
    holders: int = 0
    keys: dict[int, Any] = field(default_factory=dict)
    """By index: a map's keys, or a set's items."""


class StateDecoder:
    """`state` is updated in place. A field that is unset, or hidden from this client, is None.

    A set is a list, in the order of arrival.
    """

    def __init__(self, handshake: bytes, legacy: bool = False) -> None:
        if not legacy:
            length, start = decode_num(handshake, 0)
            handshake = handshake[start : start + int(length)]
        reflection = _Reader(_REFLECTION)
        reflection.apply(handshake)
        self._reader = _Reader(_classes(reflection.root.value["types"]))
        self.state: dict[str, Any] = self._reader.root.value

    def apply(self, body: bytes) -> None:
        """Takes a full state or a patch, without the frame's first byte."""
        self._reader.apply(body)


def _classes(types: list[dict[str, Any]]) -> dict[int, list[_Field]]:
    classes: dict[int, list[_Field]] = {}
    for reflected in types:
        inherited = classes.get(reflected["extends"], [])
        classes[reflected["id"]] = inherited + [_field(item) for item in reflected["fields"]]
    return classes


def _field(reflected: dict[str, Any]) -> _Field:
    kind, _, primitive = reflected["type"].partition(":")
    if reflected["quantized"]:
        return _Field(reflected["name"], Scale(**reflected["quantized"]))
    if reflected["class"] is None:
        return _Field(reflected["name"], kind)
    item = primitive or reflected["primitive"] or reflected["class"]
    return _Field(reflected["name"], item, None if kind == "ref" else kind)


class _Reader:
    """Applies full states and patches to the objects that it has seen."""

    def __init__(self, classes: dict[int, list[_Field]]) -> None:
        self._classes = classes
        self._refs: dict[int, _Ref] = {}
        self._refs_by_value: dict[int, _Ref] = {}
        # Values taken out of the state. They are counted last, as an object may be moving.
        self._dropped: list[Any] = []
        self._data, self._offset = b"", 0
        self.root = self._hold(0, classes[0])

    def apply(self, data: bytes) -> None:
        self._data, self._offset = data, 0
        try:
            self._read_operations()
        except (LookupError, StructError) as error:
            raise ProtocolError(f"byte {self._offset} does not fit the state so far") from error
        while self._dropped:
            if ref := self._refs_by_value.get(id(self._dropped.pop())):
                self._let_go(ref)

    def _read_operations(self) -> None:
        ref = self.root
        while self._offset < len(self._data):
            code = self._data[self._offset]
            self._offset += 1
            if code == _SELECT:
                ref = self._refs[self._number()]
            elif isinstance(ref.shape, list):
                self._read_field(ref.value, ref.shape[code & 0x3F], code & 0xC0)
            elif code == _CLEAR:
                self._dropped += _values(ref)
                ref.value.clear()
                ref.keys.clear()
            elif ref.shape.container == "map":
                self._read_entry(ref, ref.shape, code)
            elif ref.shape.container == "array":
                self._read_item(ref.value, ref.shape, code)
            else:
                self._read_member(ref, ref.shape, code)

    def _read_field(self, fields: dict[str, Any], declared: _Field, code: int) -> None:
        self._dropped.append(fields[declared.name])
        if code == _DELETE:
            fields[declared.name] = None
        elif declared.container:
            fields[declared.name] = self._hold(self._number(), declared).value
        else:
            fields[declared.name] = self._value(declared.item)

    def _read_entry(self, ref: _Ref, declared: _Field, code: int) -> None:
        index = self._number()
        if code == _DELETE:
            self._dropped.append(ref.value.pop(ref.keys.pop(index, None), None))
            return
        if code & _ADD:
            ref.keys[index] = self._value("string")
        self._dropped.append(ref.value.get(ref.keys[index]))
        ref.value[ref.keys[index]] = self._value(declared.item)

    def _read_member(self, ref: _Ref, declared: _Field, code: int) -> None:
        index = self._number()
        if index in ref.keys:
            self._dropped.append(ref.keys[index])
        if code == _DELETE:
            if ref.keys.pop(index, None) is not None:
                ref.value[:] = ref.keys.values()
        elif index in ref.keys:
            self._value(declared.item)
        else:
            ref.keys[index] = self._value(declared.item)
            ref.value.append(ref.keys[index])

    def _read_item(self, items: list[Any], declared: _Field, code: int) -> None:
        index = self._number()
        if code == _ADD or (code & _ADD and index == len(items)):
            items.insert(index, self._value(declared.item))
        elif code == _DELETE:
            # Relica deletes from the back, so no later index in the run is disturbed.
            self._dropped.append(items.pop(index))
        else:
            self._dropped.append(items[index])
            items[index] = self._value(declared.item)

    def _value(self, item: str | int | Scale) -> Any:
        if isinstance(item, Scale):
            return item.value_of(self._value(f"uint{item.bits}"))
        if isinstance(item, int):
            return self._child(item)
        if item in _FIXED:
            value = _FIXED[item].unpack_from(self._data, self._offset)[0]
            self._offset += _FIXED[item].size
        else:
            decode = decode_str if item == "string" else decode_num
            value, self._offset = decode(self._data, self._offset)
        return value

    def _number(self) -> int:
        return int(self._value("number"))

    def _child(self, class_id: int) -> Any:
        ref_id = self._number()
        if self._offset < len(self._data) and self._data[self._offset] == _TYPE_ID:
            self._offset += 1
            class_id = self._number()
        return self._hold(ref_id, self._classes[class_id]).value

    def _hold(self, ref_id: int, shape: list[_Field] | _Field) -> _Ref:
        if ref_id not in self._refs:
            ref = _Ref(ref_id, _empty(shape), shape)
            self._refs[ref_id] = self._refs_by_value[id(ref.value)] = ref
        self._refs[ref_id].holders += 1
        return self._refs[ref_id]

    def _let_go(self, ref: _Ref) -> None:
        ref.holders -= 1
        if not ref.holders:
            del self._refs[ref.id], self._refs_by_value[id(ref.value)]
            self._dropped += _values(ref)


def _empty(shape: list[_Field] | _Field) -> dict[str, Any] | list[Any]:
    if isinstance(shape, list):
        return {declared.name: None for declared in shape}
    return {} if shape.container == "map" else []


def _values(ref: _Ref) -> list[Any]:
    return list(ref.value.values() if isinstance(ref.value, dict) else ref.value)
