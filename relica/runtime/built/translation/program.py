"""Follows a game's ticks through its own code, and writes the twin module."""

import abc
import ast
import inspect
import itertools
import operator
import re
import sys
import typing
from collections import deque
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from relica.runtime.built.translation import prelude
from relica.runtime.built.translation.annotations import ANY, Annotations, is_scalar
from relica.runtime.built.translation.classes import Twin, functions_of
from relica.runtime.built.translation.emitting import MUTED, Emits
from relica.runtime.built.translation.functions import expression, rewritten
from relica.runtime.built.translation.sources import CannotBuild, Sources, place_of
from relica.runtime.built.translation.values import Values, attribute_hook, python_source
from relica.runtime.place import Place
from relica.sim import Simulation
from relica.sim.dice import Dice

ENTRIES = {
    "step": 0,
    "advance": 1,
    "advance_unwatched": 1,
    "advance_until": 3,
    "quiet_ticks": 0,
    "view": 0,
    "view_for": 1,
}
"""The methods that a build plays, and how many arguments each takes."""

HOST = "relica_twin_host"
"""The name in `sys.modules` of what hands the twin module its constants, while it loads."""

TWINS_OWN = {MUTED: "bool", "call_began_at": "int", "has_stepped": "bool"}
"""The attributes that a game's twin has, and the game has not."""

_COMPARISONS = ("__eq__", "__lt__", "__le__", "__gt__", "__ge__")
_NO_BASES = (object, abc.ABC, typing.Generic)
_IMPORTS = """
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, cast as _cast
if TYPE_CHECKING:  # A server need not have the compiler.
    from mypy_extensions import i64, mypyc_attr
"""
_RELICAS = Path(inspect.getfile(Simulation)).parent


class Origin(NamedTuple):
    """Where a line of the twin module was written."""

    place: Place
    function: str
    """Empty for what a class has without a line of its own."""

    @property
    def is_relicas(self) -> bool:
        return Path(self.place.file).parent == _RELICAS


def plain_names(message: str) -> str:
    """Without the numbers that keep names apart in the twin module."""
    return re.sub(r"relica_twin\.|(?<=\w)__\d+\b", "", message)


class Program:
    """`text` is the twin module, and `given` the objects that it is handed as it loads."""

    def __init__(self, game: type[Simulation]) -> None:
        self.game = game
        self.sources = Sources()
        self.annotations = Annotations(self.twin_name)
        self.said = {*ENTRIES, "tick", "seq"}
        self.given: list[tuple[Any, bool]] = []
        """Each with whether it is translated, if it holds what has a twin."""
        self.twins: dict[type, Twin] = {}
        self.functions: dict[FunctionType, str] = {}
        self.values = Values(game, self)
        self._constants: dict[tuple[int, str, bool], str] = {}
        self.lines: list[tuple[str, Origin | None]] = []
        self._pending: deque[tuple[FunctionType, str, Twin | None, type | None, str]] = deque()
        self._unread: deque[Twin] = deque()
        self._numbers = itertools.count()
        self._written: list[tuple[FunctionType, ast.stmt]] = []

        layers = [each for each in game.__mro__ if each not in _NO_BASES]
        self.simulation = Twin(game, self._name(game.__name__), layers, None)
        self.twins = dict.fromkeys(layers, self.simulation)
        if hook := attribute_hook(game):
            raise CannotBuild(f"{self.sources.place_of_class(game)}: {hook} cannot be compiled")
        self.simulation.read(self)
        self.simulation.attributes |= TWINS_OWN
        self._emits = Emits(game, self.twin_name)
        self._follow()
        self.values.check_shared_code()
        self._write()

    @cached_property
    def text(self) -> str:
        return "".join(f"{line}\n" for line, _ in self.lines)

    def origin(self, line: int) -> Origin | None:
        return self.lines[line - 1][1] if 0 < line <= len(self.lines) else None

    def distinct_twins(self) -> list[Twin]:
        """Bases first."""
        return sorted(dict.fromkeys(self.twins.values()), key=lambda twin: len(twin.lineage()))

    # What functions and classes ask for.

    def twin_name(self, kind: type) -> str | None:
        """None for a class that both sides share, such as an enum or an exception."""
        kind = python_source(kind)
        if kind not in self.twins and self.values.can_have_twin(kind, _NO_BASES):
            bases = [each for each in kind.__bases__ if each not in _NO_BASES]
            if len(bases) > 1:
                place = self.sources.place_of_class(kind)
                raise CannotBuild(f"{place}: {kind.__name__} can be compiled with only one base")
            if not bases or (self.twin_name(bases[0]) and kind not in self.twins):
                base = self.twins[bases[0]] if bases else None
                twin = self.twins[kind] = Twin(kind, self._name(kind.__name__), [kind], base)
                self._unread.append(twin)
            for each in type.__subclasses__(kind):
                if getattr(sys.modules.get(each.__module__), each.__name__, None) is each:
                    self.twin_name(each)
        return self.twins[kind].name if kind in self.twins else None

    def refer(self, value: Any) -> str:
        """An expression for a constant, a class or a function."""
        value = python_source(value)
        if is_scalar(value) and not (type(value) is int and value.bit_length() > 64):
            return f"({value!r})"
        if isinstance(value, type) and (name := self.twin_name(value)):
            for twin in self.twins[value].lineage():
                twin.is_made = twin is not self.simulation
            return name
        if value is list or value is dict:
            return str(value.__name__)
        if value is operator.is_ or value is operator.is_not:
            return "_is" if value is operator.is_ else "_is_not"
        if self.values.is_compilable(value):
            if value not in self.functions:
                self.functions[value] = self._name(value.__name__)
                self._pending.append((value, self.functions[value], None, None, ""))
            return self.functions[value]
        return self._constant(value, self.annotations.of_value(value), is_translated=True)

    def as_any(self, value: Any) -> str:
        return self._constant(value, ANY, is_translated=True)

    def as_it_is(self, value: Any) -> str:
        return self._constant(value, ANY, is_translated=False)

    def inherited(self, owner: type | None, name: str, *, after: bool) -> str | None:
        """The name under which the merged game has a method that one of its bases wrote."""
        twin = self.simulation
        if owner not in twin.layers:
            return None
        assert owner is not None
        layers = twin.layers[twin.layers.index(owner) + 1 :] if after else owner.__mro__
        layer = next((each for each in layers if name in vars(each)), None)
        if layer not in twin.layers or not hasattr(vars(layer)[name], "__get__"):
            return None
        assert layer is not None
        if twin.members.get(name, (None,))[0] is not layer:
            member, name = vars(layer)[name], f"{name}__{twin.layers.index(layer)}"
            twin.members[name] = layer, member
            self.said.add(name)
        return name

    # Following.

    def _name(self, name: str) -> str:
        return f"{name.strip('_')}__{next(self._numbers)}"

    def _constant(self, value: Any, kind: str, *, is_translated: bool) -> str:
        key = id(value), kind, is_translated
        if key not in self._constants:
            self._constants[key] = f"GIVEN__{len(self.given)}"
            self.given.append((value, is_translated))
            if is_translated:
                self.values.look_into(value)
        return self._constants[key]

    def _follow(self) -> None:
        while self._unread or self._pending or self._want_members():
            while self._unread:
                twin = self._unread.popleft()
                twin.read(self)
                if twin.source is Dice:  # Its words have 32 bits, and its sums at most 53.
                    twin.attributes = dict.fromkeys(twin.attributes, "i64")
            if self._pending:
                self._translate(*self._pending.popleft())

    def _want_members(self) -> bool:
        """Whether it found any that compiled code may come to, and that were not yet wanted."""
        found = False
        for twin in self.distinct_twins():
            attributes = twin.all_attributes()
            for name, (owner, member) in list(twin.members.items()):
                is_wanted = name in self.said or (name.startswith("__") and name.endswith("__"))
                if name == "__init__":
                    is_wanted = twin.is_made
                if is_wanted and name not in attributes and name not in twin.wanted:
                    twin.wanted.add(name)
                    self._want(twin, name, owner, member)
                    found = True
        return found

    def _want(self, twin: Twin, name: str, owner: type, member: Any) -> None:
        parts = functions_of(member)
        if name == "__len__" and not hasattr(twin.source, "__bool__"):  # mypyc may not ask it.
            twin.add("def __bool__(self) -> bool: return len(self) != 0")
        if all(self.values.is_compilable(function, owner) for function, _ in parts):
            twin.compiled.add(name)
            self._pending += [(each, name, twin, owner, mark) for each, mark in parts]
        elif name == "__init__" and (text := twin.generated_init(self)):
            twin.compiled.add(name)
            twin.add(text)
        elif name in _COMPARISONS:  # A dataclass's, which mypyc must know that it has.
            twin.compiled.add(name)
            call = f"{self.as_any(member)}(self, other)"
            text = f"def {name}(self, other: object) -> Any: return {call}"
            twin.add(text)
        elif isinstance(member, cached_property):
            raise CannotBuild(f"{place_of(member.func)}: make this a @property, to be compiled")  # type: ignore[arg-type]
        elif not name.startswith("__dataclass") and not _is_generated(member):
            self.values.look_into(member)
            if not name.startswith("__"):
                is_data = not hasattr(member, "__get__") and member is not None
                twin.class_variables[name] = self.annotations.of_value(member) if is_data else ANY

    def _translate(
        self, function: FunctionType, name: str, twin: Twin | None, owner: type | None, mark: str
    ) -> None:
        tree = rewritten(function, owner, self)
        tree.name = name
        tree.decorator_list = [expression(mark.format(name=name))] if mark else []
        self._emits.shorten(tree, is_method=twin is self.simulation)
        (twin.body if twin else self._written).append((function, tree))

    # Writing.

    def _write(self) -> None:
        self._add_text(Path(prelude.__file__).read_text(encoding="utf-8") + _IMPORTS)
        self._add_text(f"_host: Any = sys.modules[{HOST!r}]")
        # Defaults of parameters are read as they are defined, before any twin is linked.
        early = self._in_defaults()
        self._add_constants([key for key, name in self._constants.items() if name in early])
        twins = self.distinct_twins()
        for twin in twins:
            origin = Origin(self.sources.place_of_class(twin.source), "")
            self._add_text(twin.heading(any(each.base is twin for each in twins)), origin)
            for function, tree in twin.body:
                self._add_tree(tree, function, "    ", origin)
        for function, tree in self._written:
            self._add_tree(tree, function, "", None)
        for name, count in ENTRIES.items():
            self._add_text(self._entry(name, count))
        self._add_text("_host.link(globals())")
        self._add_constants([key for key, name in self._constants.items() if name not in early])

    def _entry(self, name: str, count: int) -> str:
        arguments = ", ".join(f"arguments[{index}]" for index in range(count))
        return (
            f"def _play_{name}(twin: {self.simulation.name}, arguments: tuple[Any, ...]) -> Any:\n"
            f"    _begin(); twin.call_began_at = twin.tick\n"
            f"    twin.{MUTED} = {name == 'advance_unwatched'}\n"
            f"    twin.has_stepped |= {name == 'step'}\n"
            f"    result = twin.{name}({arguments}); _pulse(); return result"
        )

    def _in_defaults(self) -> set[str]:
        trees = [*self._written, *(each for twin in self.twins.values() for each in twin.body)]
        heads = (node for _, tree in trees for node in ast.walk(tree.args))  # type: ignore[attr-defined]
        return {node.id for node in heads if isinstance(node, ast.Name)}

    def _add_constants(self, keys: list[tuple[int, str, bool]]) -> None:
        for key in keys:
            name = self._constants[key]
            self._add_text(f"{name}: Final[{key[1]}] = _host.given({name.rpartition('_')[2]})")

    def _add_text(self, text: str, origin: Origin | None = None) -> None:
        self.lines += [(line, origin) for line in text.split("\n")]

    def _add_tree(
        self, tree: ast.stmt, function: FunctionType | None, indent: str, origin: Origin | None
    ) -> None:
        text = ast.unparse(ast.fix_missing_locations(tree))
        pairs = zip(_statements(ast.parse(text).body[0]), _statements(tree), strict=True)
        lines = {new.lineno: old.lineno for new, old in pairs}
        line = tree.lineno
        for number, each in enumerate(text.split("\n"), 1):
            line = lines.get(number, line)
            if function:
                origin = Origin(Place(function.__code__.co_filename, line), function.__qualname__)
            self.lines.append((indent + each, origin))


def _is_generated(member: Any) -> bool:
    """As a dataclass's `__setattr__` is. It uses nothing of the game's."""
    return type(member) is FunctionType and member.__code__.co_filename == "<string>"


def _statements(tree: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
