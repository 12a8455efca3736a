"""What a field's annotation may say beyond its Python type: its size, and who sees it."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias

from relica.sim.exact import MAX_SAFE_INT

MAX_TAG = 2**31 - 1
# A grant is a set of bits: this one for being in the view at all, and the tags above it.
IN_VIEW = 1


@dataclass(frozen=True)
class Wire:
    """A number's type as clients name it. A width of 0 means that the length varies."""

    name: str
    width: int
    low: int = -MAX_SAFE_INT
    high: int = MAX_SAFE_INT


NUMBER = Wire("number", 0)

int8: TypeAlias = Annotated[int, Wire("int8", 1, -(2**7), 2**7 - 1)]
int16: TypeAlias = Annotated[int, Wire("int16", 2, -(2**15), 2**15 - 1)]
int32: TypeAlias = Annotated[int, Wire("int32", 4, -(2**31), 2**31 - 1)]
uint8: TypeAlias = Annotated[int, Wire("uint8", 1, 0, 2**8 - 1)]
uint16: TypeAlias = Annotated[int, Wire("uint16", 2, 0, 2**16 - 1)]
uint32: TypeAlias = Annotated[int, Wire("uint32", 4, 0, 2**32 - 1)]
# JavaScript reads these two into a double; the two after them become a BigInt.
int64: TypeAlias = Annotated[int, Wire("int64", 8)]
uint64: TypeAlias = Annotated[int, Wire("uint64", 8, 0)]
bigint64: TypeAlias = Annotated[int, Wire("bigint64", 8, -(2**63), 2**63 - 1)]
biguint64: TypeAlias = Annotated[int, Wire("biguint64", 8, 0, 2**64 - 1)]
float32: TypeAlias = Annotated[float, Wire("float32", 4)]
float64: TypeAlias = Annotated[float, Wire("float64", 8)]


@dataclass(frozen=True)
class Private:
    """Marks a field that is sent only to views that have added its object.

    With a tag, the view must have added the object with that tag. Tags are bit flags.
    """

    tag: int = 0

    def __post_init__(self) -> None:
        tag_bits(self.tag)


@dataclass(frozen=True)
class Filtered:
    """Marks a list or dict of objects in which each view sees only the items that it has added."""


def tag_bits(tag: int) -> int:
    """The bits of a grant that stand for this tag."""
    if not isinstance(tag, int):
        raise TypeError(f"a view tag must be an int, not {type(tag).__name__}")
    if not 0 <= tag <= MAX_TAG:
        raise ValueError(f"a view tag must be from 0 to {MAX_TAG}, not {tag}")
    return int(tag) << 1 or IN_VIEW
