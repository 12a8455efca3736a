"""Loads and dumps a whole value by its shape, in compiled code where there is any."""

from typing import Any

from relica.sim.records import Record
from relica.sim.shapes import Either, Items, MetTwice, Mismatch, Shape, Table

try:
    from relica._core import shapes as walkers
except ImportError:  # A browser has no extensions.
    walkers = None  # type: ignore[assignment]


class Codec:
    """Each `Mismatch` that it raises names its place, beginning with `root`."""

    def __init__(self, shape: Shape, root: str) -> None:
        self.shape = shape
        self._root = root
        self._walker = walkers and _walker(shape, {})

    def load(self, data: Any) -> Any:
        if self._walker:
            try:
                return self._walker.load(data)
            except (Mismatch, KeyError, RecursionError):
                pass
        try:
            return self.shape.load(data)
        except (Mismatch, RecursionError) as error:
            raise self._placed(error) from None

    def dump(self, value: Any) -> Any:
        if self._walker:
            try:
                return self._walker.dump(value, set())
            except (Mismatch, KeyError, AttributeError, RecursionError):
                pass
        try:
            return self.shape.dump(value, set())
        except MetTwice as second:
            raise self._in_two_places(value, second) from None
        except (Mismatch, RecursionError) as error:
            raise self._placed(error) from None

    def _placed(self, error: Mismatch | RecursionError) -> Mismatch:
        mismatch = error if isinstance(error, Mismatch) else Mismatch("is nested too deep")
        mismatch.root = self._root
        return mismatch

    def _in_two_places(self, value: Any, second: MetTwice) -> Mismatch:
        second.root = self._root
        try:
            self.shape.dump(value, {second.identity})  # It now stops at the first place.
        except MetTwice as error:
            first = self._placed(error).path
            second.problem = f"is the same object as {first}, but a restore makes two; copy it"
            if second.path.startswith((f"{first}.", f"{first}[")):
                second.problem = f"leads back to {first}; store an id instead"
        return second


def _walker(shape: Shape, records: dict[Shape, Any]) -> Any:
    if isinstance(shape, Record):
        if shape not in records:
            walker = records[shape] = walkers.RecordWalker(shape)
            for field in shape.fields.values():
                walker.add(field.name, _walker(field.shape, records))
        return records[shape]
    if isinstance(shape, Items) and shape.kind is list:
        return walkers.ListWalker(shape, _walker(shape.item, records))
    if isinstance(shape, Table) and str in shape.key.plain:
        return walkers.TableWalker(shape, _walker(shape.item, records))
    if isinstance(shape, Either):
        return walkers.EitherWalker(shape, [_walker(each, records) for each in shape.members])
    return walkers.Walker(shape)
