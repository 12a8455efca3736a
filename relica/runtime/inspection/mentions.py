"""Where a game names things that are not its own: in its code, its tables, and their making."""

from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import NamedTuple

from relica.runtime.inspection.ambient import public_name
from relica.runtime.inspection.names import ABSENT, Link, Slot, is_a
from relica.runtime.inspection.origins import Origins, is_data
from relica.runtime.inspection.ownership import Outside
from relica.runtime.inspection.reachable import ReachableCode
from relica.runtime.inspection.uses import Use, uses
from relica.runtime.place import Place


class Mention(NamedTuple):
    """A use of a name, which is empty for anything of the game's own."""

    place: Place
    name: str
    use: Use
    slot: Slot
    """What the use leads to, or at import, what it went into."""
    code: CodeType


def is_generated(function: FunctionType) -> bool:
    """Whether a dataclass or a named tuple wrote it."""
    return function.__code__.co_filename == "<string>" and function.__name__.startswith("__")


class Mentions:
    """Lists the outside names in all that a game reaches."""

    def __init__(self, reach: ReachableCode) -> None:
        self._reach = reach
        self.uses = [(use, each) for each in reach.functions for use in uses(each.__code__)]

    def in_code(self) -> Iterator[Mention]:
        for function in self._reach.functions:
            code, stand_in = function.__code__, None
            if is_generated(function):  # It has no lines, and only its defaults are the game's.
                stand_in = self.first_use(function.__qualname__.split(".")[-2:][0])
            for use, link in self._reach.linker.links(function).items():
                if (name := self._name(link)) and (use.scope == "local" or not stand_in):
                    place = stand_in or Place(code.co_filename, use.line)
                    yield Mention(place, name, use, link.slot, code)

    def in_tables(self) -> Iterator[tuple[str, Slot]]:
        """What no line names, as it is in a table, or is a member or a base of a class."""
        for value, slot in self._reach.found:
            if slot is None or not callable(value):
                continue
            held = [value] if slot.value is not value or is_a(slot.holder, type) else []
            if is_a(value, type) and self._reach.ownership.owns(value):
                held += value.__bases__
            for each in held:
                if name := self._name(Link(Slot(None, "", each), ())):
                    yield name, slot

    def at_import(self) -> Iterator[Mention]:
        """Every use that went into a value which the game reads."""
        origins = Origins(self._reach.linker)
        slots = {slot.key: slot for _, slot in self._reach.found if slot and is_data(slot.value)}
        for slot in slots.values():
            for use, link, code in origins.of(slot):
                name = self._name(link) if link else ""
                yield Mention(Place(code.co_filename, use.line), name, use, slot, code)

    def first_use(self, name: str) -> Place:
        for use, function in self.uses:
            if name == use.root or name in use.steps:
                return Place(function.__code__.co_filename, use.line)
        first = next((each.__code__ for each in self._reach.functions), None)
        return Place(first.co_filename, first.co_firstlineno) if first else Place(name, 0)

    def _name(self, link: Link) -> str:
        value, name = link.slot.value, public_name(link)
        if type(value) is Outside:
            return "" if name.partition(".")[0] == ABSENT.name else name
        is_own = name and self._reach.ownership.owns_module(name)
        return "" if is_own and not name.startswith("relica._core.") else name
