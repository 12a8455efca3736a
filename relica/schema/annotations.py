"""What a field's annotation may say beyond its Python type: its size, who sees it, and when."""

import heapq
import logging
import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Annotated, Any, Literal, TypeAlias

from relica.sim.exact import MAX_SAFE_INT

logger = logging.getLogger(__name__)

MAX_TAG = 2**31 - 1
# A grant is a set of bits: this one for being in the view at all, and the tags above it.
IN_VIEW = 1
# Above those: the object was in a private field when its owner was added, or has been taken out.
WITH_OWNER, TAKEN_OUT = 2**32, 2**33


@dataclass(frozen=True)
class Wire:
    """A number's type as clients name it. A width of 0 means that the length varies."""

    name: str
    width: int
    low: int = -MAX_SAFE_INT
    high: int = MAX_SAFE_INT


NUMBER = Wire("number", 0)
INT64 = Wire("int64", 8)

varint: TypeAlias = Annotated[int, NUMBER]
int8: TypeAlias = Annotated[int, Wire("int8", 1, -(2**7), 2**7 - 1)]
int16: TypeAlias = Annotated[int, Wire("int16", 2, -(2**15), 2**15 - 1)]
int32: TypeAlias = Annotated[int, Wire("int32", 4, -(2**31), 2**31 - 1)]
uint8: TypeAlias = Annotated[int, Wire("uint8", 1, 0, 2**8 - 1)]
uint16: TypeAlias = Annotated[int, Wire("uint16", 2, 0, 2**16 - 1)]
uint32: TypeAlias = Annotated[int, Wire("uint32", 4, 0, 2**32 - 1)]
# JavaScript reads these two into a double; the two after them become a BigInt.
int64: TypeAlias = Annotated[int, INT64]
uint64: TypeAlias = Annotated[int, Wire("uint64", 8, 0)]
bigint64: TypeAlias = Annotated[int, Wire("bigint64", 8, -(2**63), 2**63 - 1)]
biguint64: TypeAlias = Annotated[int, Wire("biguint64", 8, 0, 2**64 - 1)]
float32: TypeAlias = Annotated[float, Wire("float32", 4)]
float64: TypeAlias = Annotated[float, Wire("float64", 8)]


@dataclass(frozen=True)
class Quantized:
    """Marks a float that is rounded to one of 2**bits even steps from `min` to `max`.

    It is rounded when assigned, so the room and its clients agree. A value out of range is clamped
    or, with `wrap`, taken round like an angle. NaN raises `ValueError`.
    """

    min: float
    max: float
    bits: Literal[8, 16, 32] = 16
    _: KW_ONLY
    wrap: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.max - self.min < math.inf:
            raise ValueError(f"Quantized needs a finite min below max, not {self.min}, {self.max}")
        if self.bits not in (8, 16, 32):
            raise ValueError(f"Quantized takes 8, 16 or 32 bits, not {self.bits!r}")


@dataclass(frozen=True)
class Private:
    """Marks a field that is sent only to views that have added its object.

    With a tag, the view must have added the object with that tag. Tags are bit flags: 1, 2, 4.
    If the field holds objects, a view that sees it sees these:

    - `Private()`: those that were there at the last `view.add(owner)`, and those added themselves.
    - `Private(tag)`: in a collection, all until `view.remove(item)`. A single object is as above.
    - With `whole=True`: all, whenever they come. This suits a hand of cards.
    """

    tag: int | None = None
    _: KW_ONLY
    whole: bool = False

    def __post_init__(self) -> None:
        if self.tag is not None and tag_bits(self.tag) == IN_VIEW:
            raise ValueError("0 is not a tag: tags are bit flags, such as 1, 2 and 4")


@dataclass(frozen=True)
class Filtered:
    """Marks a collection of objects in which each view sees only the items that it has added."""


@dataclass(frozen=True)
class Streamed:
    """Marks a set or dict of objects of which a view is sent at most `per_patch` new ones a patch.

    The highest `priority(view, item)` go first; it is called for each waiting item in each patch.
    Without that, or a view, the oldest do. Changes and removals do not wait, and a client that
    joins a shared view gets at once all that the view has been sent. It combines with `Filtered`.
    A streamed dict is a `map`, which every SDK reads. A streamed set is 0.18's `stream`.
    """

    per_patch: int = 32
    priority: Callable[[Any, Any], float] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.per_patch, int) or self.per_patch < 1:
            raise ValueError(f"per_patch must be an int from 1 up, not {self.per_patch!r}")

    def next_keys(self, view: object, waiting: dict[Any, object]) -> list[Any]:
        """For the encoder: which of the waiting items to send now."""
        priority = self.priority
        if priority and view is not None and len(waiting) > self.per_patch:
            try:
                return heapq.nlargest(
                    self.per_patch, waiting, lambda key: priority(view, waiting[key])
                )
            except Exception:  # A patch is half written, and must be finished.
                logger.exception("a stream's priority failed, so its oldest items go first")
        return list(islice(waiting, self.per_patch))


def tag_bits(tag: int) -> int:
    """The bits of a grant that stand for this tag."""
    if not isinstance(tag, int):
        raise TypeError(f"a view tag must be an int, not {type(tag).__name__}")
    if not 0 <= tag <= MAX_TAG:
        raise ValueError(f"a view tag must be from 0 to {MAX_TAG}, not {tag}")
    return int(tag) << 1 or IN_VIEW
