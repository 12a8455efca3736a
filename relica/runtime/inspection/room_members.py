"""The part of a room's class that its rules read. The rest, such as its catalog, is no rule."""

from collections.abc import Iterator, Sequence
from types import FunctionType

from relica.runtime.inspection.bytecode import parameters
from relica.runtime.inspection.names import Linker, Slot
from relica.runtime.inspection.parts import SHADOWED, members
from relica.runtime.inspection.uses import Constant, uses
from relica.sim.declaring import own_annotations

LOOKUPS = frozenset(
    ("getattr", "vars", "dir", "globals", "__dict__", "attrgetter", "methodcaller", "getmembers")
)
"""Whatever finds a member by a name that the code does not spell out."""


def read_of_rooms(
    rooms: Sequence[type],
    linker: Linker,
    of_hooks: Sequence[FunctionType],
    functions: Sequence[FunctionType],
) -> Iterator[Slot]:
    """`of_hooks` are those of the `functions` that may be given the class as an argument."""
    ownership = linker.ownership
    slots = [slot for room in rooms for slot in members(room, ownership)]
    bases = [base for room in rooms for base in room.__mro__[:-1]]
    base_ids = set(map(id, bases))
    methods = {id(slot.value.__func__) for slot in slots if type(slot.value) is classmethod}
    paths = [
        link.steps
        for function in functions
        for use, link in linker.links(function).items()
        if id(link.slot.value) in base_ids and not use.aliased
    ]
    said: set[str] = set()
    inherited: set[str] = set()
    given = {"payout", "self"}
    for function in of_hooks:
        first, *rest = (*parameters(function.__code__), "")
        names = {"cls", first} if id(function) in methods else {"cls"}
        not_rooms = given.union(rest[:2]) if function.__name__ == "settle" else given
        for use in uses(function.__code__):
            if use.scope == "local" and use.root in names and not use.aliased:
                paths.append(use.steps)
            elif use.scope == "syntax" and "super" in function.__code__.co_names:
                inherited.update(use.steps)
            elif use.root not in not_rooms:
                said.update((use.root, *use.steps) if use.root in LOOKUPS else use.steps)
            texts = (each.value for each in use.arguments or () if isinstance(each, Constant))
            said.update(text for text in texts if isinstance(text, str))
    wanted = inherited | {path[0] for path in paths if path}
    is_handed_on = () in paths or "__dict__" in wanted
    if is_handed_on:
        wanted |= said
    is_searched = is_handed_on and not LOOKUPS.isdisjoint(wanted)
    relicas = {
        name
        for base in bases
        if not ownership.owns(base)
        for name in (*vars(base), *own_annotations(base))
    }
    for slot in slots:
        name = slot.name.removeprefix(SHADOWED)
        if name in wanted or (is_searched and name not in relicas):
            yield slot
