"""How a value was made at import, which the value itself does not show.

Python drops a module's code once it has run, so that alone is read from the module's file. It is
only ever a reason to distrust a value: where there is no file, nothing is found.
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from relica.runtime.inspection.bytecode import nested
from relica.runtime.inspection.names import CONSTRUCTORS, Link, Linker, Slot, is_a
from relica.runtime.inspection.uses import Use, immediate_uses

_FILLERS = ("append", "extend", "insert", "add", "update", "setdefault")
_NOT_DATA = ("Outside", "module", "NoneType", "classmethod", "property", "member_descriptor")


class Ingredient(NamedTuple):
    """A use that a value came from. It has no link if it is of syntax or a local variable."""

    use: Use
    link: Link | None
    code: CodeType


class _Name(NamedTuple):
    """A name in a module, a class's body or a function. A function's result is "return"."""

    code: CodeType
    module: dict[str, Any]
    name: str


class Origins:
    """Traces a name to the statements that assign or fill it, and so on back from those."""

    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._modules: dict[int, CodeType | None] = {}
        self._direct: dict[tuple[int, str], tuple[list[Ingredient], list[_Name]]] = {}

    def of(self, slot: Slot) -> Iterator[Ingredient]:
        pending = self._names_of(slot)
        seen = {(id(each.code), each.name) for each in pending}
        for name in pending:
            key = id(name.code), name.name
            if key not in self._direct:
                self._direct[key] = self._trace(name)
            ingredients, earlier = self._direct[key]
            yield from ingredients
            for each in earlier:
                if (id(each.code), each.name) not in seen:
                    seen.add((id(each.code), each.name))
                    pending.append(each)

    def _names_of(self, slot: Slot) -> list[_Name]:
        holder, name, _ = slot
        if type(holder) is dict:
            module, scope = holder, "<module>"
        elif type(holder) is FunctionType:  # A default argument, made where the function is.
            module = holder.__globals__
            scope, _, name = holder.__code__.co_qualname.rpartition(".")
        elif is_a(holder, type) and holder.__module__ in sys.modules:
            module, scope = vars(sys.modules[holder.__module__]), holder.__qualname__
        else:
            makers = [
                vars(base).get(each) for base in type(holder).__mro__ for each in CONSTRUCTORS
            ]
            return [
                _Name(each.__code__, each.__globals__, f"self.{name}")
                for each in makers
                if type(each) is FunctionType
            ]
        if id(module) not in self._modules:
            self._modules[id(module)] = module_code(module)
        if (top := self._modules[id(module)]) is None:
            return []
        if scope in ("", "<module>"):
            return [_Name(top, module, name)]
        return [_Name(code, module, name) for code in nested(top) if code.co_qualname == scope]

    def _trace(self, traced: _Name) -> tuple[list[Ingredient], list[_Name]]:
        code, module, name = traced
        ingredients, earlier = [], []
        statements = _statements(code)
        for use in statements.get(name, ()):
            link = None if use.assigned else self._linker.link(use, module)
            ingredients.append(Ingredient(use, link, code))
            if use.scope != "syntax" and not use.assigned and _target(use) in statements:
                earlier.append(_Name(code, module, _target(use)))
            if link is None:
                continue
            value = link.slot.value
            if type(value) is FunctionType and use.arguments is not None:
                if self._linker.ownership.owns(value):
                    earlier.append(_Name(value.__code__, value.__globals__, "return"))
            elif is_data(value):
                earlier += self._names_of(link.slot)
        return ingredients, earlier


def is_data(value: Any) -> bool:
    return not callable(value) and type(value).__name__ not in _NOT_DATA


@lru_cache(maxsize=1024)
def _statements(code: CodeType) -> dict[str, list[Use]]:
    """For each name, the uses in all the statements that assign it or fill it."""
    by_statement = defaultdict(list)
    for use in immediate_uses(code):
        by_statement[use.statement].append(use)
    by_name: dict[str, list[Use]] = defaultdict(list)
    for statement in by_statement.values():
        for name in {_target(use) for use in statement if _is_made_by(use)}:
            by_name[name] += statement
    return dict(by_name)


def _target(use: Use) -> str:
    return f"self.{use.steps[0]}" if use.root == "self" and use.steps else use.root


def _is_made_by(use: Use) -> bool:
    if use.handed_to:
        callee = use.handed_to[0]
        return (callee.root, *callee.steps)[-1] == "shuffle"
    return use.assigned or (bool(use.steps) and use.steps[-1] in _FILLERS)


def module_code(module: dict[str, Any]) -> CodeType | None:
    spec, file = module.get("__spec__"), module.get("__file__")
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        if isinstance(spec, ModuleSpec) and hasattr(spec.loader, "get_code"):
            code: CodeType | None = spec.loader.get_code(spec.name)  # type: ignore[union-attr]
            return code
        return _compiled(Path(file).read_bytes(), file) if isinstance(file, str) else None
    return None


@lru_cache(maxsize=64)
def _compiled(source: bytes, file: str) -> CodeType:
    return compile(source, file, "exec", dont_inherit=True)
