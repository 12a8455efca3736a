"""What a value owes to the process that imported it, and so would differ at the next start."""

from functools import partial
from pathlib import PurePath
from types import FunctionType
from typing import Any

from relica.runtime.inspection.ambient import ambient_kind, public_name
from relica.runtime.inspection.names import Slot, captured, is_a
from relica.runtime.inspection.origins import Ingredient, Origins, is_data
from relica.runtime.inspection.parts import SCALARS, Entry
from relica.runtime.inspection.reachable import ReachableCode

_OF_THE_PROCESS = {
    *("builtins.id", "builtins.hash", "os.getpid", "os.getppid", "os.getcwd"),
    *("socket.gethostname", "_socket.gethostname", "platform.node", "threading.get_ident"),
    *("tempfile.mkdtemp", "tempfile.mkstemp", "tempfile.mktemp"),
}
_SET_MAKERS = ("builtins.set", "builtins.frozenset")
_ORDER_FREE = ("sorted", "len", "min", "max", "sum", "any", "all", "set", "frozenset")


class Accidents:
    """Finds values such as `os.getpid()`, and tables in the order of a set."""

    def __init__(self, reach: ReachableCode) -> None:
        self._reach = reach
        self._origins = Origins(reach.linker)
        self._verdicts: dict[tuple[int, str], bool] = {}
        self._unordered: set[int] = set()
        self._searched: set[int] = set()

    def is_accidental(self, slot: Slot) -> bool:
        """Ask this of a slot before `is_unordered` of anything in it."""
        if not is_data(slot.value) and not _wrapped_data(slot.value):
            return False
        if slot.key not in self._verdicts:
            self._verdicts[slot.key] = self._judge(slot)
        return self._verdicts[slot.key]

    def is_unordered(self, value: Any) -> bool:
        return id(value) in self._unordered

    def _judge(self, slot: Slot) -> bool:
        value, ingredients = slot.value, list(self._origins.of(slot))
        for use, link, code in ingredients if is_data(value) else ():
            if use.root == "__file__" and type(value) is str and PurePath(value).is_absolute():
                return True
            if link and use.arguments is not None:
                name = public_name(link)
                if name in _OF_THE_PROCESS and type(value) in SCALARS:
                    return True
                if ambient_kind(name, use) and "seed" not in code.co_names:
                    return True
        if any(map(_is_set, ingredients)) and any(map(_may_walk, ingredients)):
            self._forget_order(value)
        return False

    def _forget_order(self, table: Any) -> None:
        pending = _wrapped_data(table) or [table]
        for value in pending:
            if type(value) in SCALARS or callable(value) or id(value) in self._searched:
                continue
            self._searched.add(id(value))
            _, slots, items, _ = self._reach.parts(value)
            is_row = type(value) is Entry or hasattr(type(value), "_fields")
            # Deeper down, a sequence of numbers is more likely a row than a set's contents.
            is_names = all(type(item) not in (int, float, bool) for item in items)
            if not is_row and (value is table or is_names):
                self._unordered.add(id(value))
            pending += (*items, *(slot.value for slot in slots))


def _wrapped_data(value: Any) -> list[Any]:
    """The tables that a closure or a partial was made with."""
    if type(value) is partial:
        held = [*value.args, *value.keywords.values()]
    elif type(value) is FunctionType and (value.__closure__ or value.__defaults__):
        held = [slot.value for slot in captured(value).values()]
    else:
        return []
    return [each for each in held if type(each) in (list, tuple, dict)]


def _is_set(ingredient: Ingredient) -> bool:
    use, link, _ = ingredient
    if use.handed_to and use.handed_to[0].root in _ORDER_FREE:
        return False
    if link is None:
        return (use.scope, use.root) == ("syntax", "set")
    return is_a(link.slot.value, set | frozenset) or public_name(link) in _SET_MAKERS


def _may_walk(ingredient: Ingredient) -> bool:
    use = ingredient.use
    is_call = use.arguments is not None and use.root not in _ORDER_FREE
    return is_call or (use.scope, use.root) == ("syntax", "loop")
