"""Types, as far as mypyc keeps their meaning. The rest become `Any`, which is slower but exact.

`float` is among the rest: mypyc would turn an `int` that is given for one into a float.
"""

import ast
import collections.abc
import typing
from collections.abc import Callable, Iterable
from types import NoneType, UnionType
from typing import Any

from relica.sim.catalog import CatalogDict, CatalogList

ANY = "Any"
_SCALARS = {int: "int", str: "str", bool: "bool", NoneType: "None"}
_CONTAINERS: dict[Any, tuple[str, int]] = {
    list: ("list", 1),
    set: ("set", 1),
    frozenset: ("frozenset", 1),
    dict: ("dict", 2),
    collections.abc.Sequence: ("Sequence", 1),
    collections.abc.Iterable: ("Iterable", 1),
    collections.abc.Iterator: ("Iterator", 1),
    collections.abc.Mapping: ("Mapping", 2),
}
_WRAPPERS = (typing.Final, typing.ClassVar, typing.Annotated)
_DEEPEST = 8  # An alias may contain itself.


def is_scalar(value: object) -> bool:
    return type(value) in _SCALARS


class Annotations:
    """Spells types in the names of the twin module."""

    def __init__(self, twin_name: Callable[[type], str | None]) -> None:
        self._twin_name = twin_name

    def spell(self, annotation: Any, namespace: dict[str, Any], depth: int = 0) -> str:
        """`annotation` is a type, its text or its syntax tree."""
        if depth > _DEEPEST:
            return ANY

        def inner(each: Any) -> str:
            return self.spell(each, namespace, depth + 1)

        if isinstance(annotation, ast.expr):
            return inner(ast.unparse(annotation))
        if isinstance(annotation, str | typing.ForwardRef):
            text = annotation if isinstance(annotation, str) else annotation.__forward_arg__
            try:
                return inner(eval(text, namespace))
            except Exception:
                return ANY
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin in _WRAPPERS:
            return inner(arguments[0])
        if origin is typing.Literal:
            return _union(_SCALARS.get(type(each), ANY) for each in arguments)
        if origin in (typing.Union, UnionType):
            return _union(map(inner, arguments))
        if isinstance(annotation, typing.NewType):
            return inner(annotation.__supertype__)
        if type(annotation).__name__ == "TypeAliasType":
            return inner(annotation.__value__)
        kind = NoneType if annotation is None else origin or annotation
        if not isinstance(kind, type):
            return ANY
        if kind is tuple:
            items = ["..." if each is ... else inner(each) for each in arguments or (Any, ...)]
            return f"tuple[{', '.join(items)}]"
        if kind in _CONTAINERS:
            name, count = _CONTAINERS[kind]
            items = [*map(inner, arguments)] if len(arguments) == count else [ANY] * count
            return f"{name}[{', '.join(items)}]"
        if typing.is_typeddict(kind):
            return "dict[str, Any]"
        return _SCALARS.get(kind) or self._twin_name(kind) or ANY

    def of_value(self, value: Any, depth: int = 0) -> str:
        """The type of a constant."""
        kind = type(value)

        def of_all(items: Iterable[Any]) -> str:
            types = {self.of_value(item, depth + 1) for item in items} if depth < 3 else set()
            return types.pop() if len(types) == 1 and types != {"None"} else ANY

        if kind in (dict, CatalogDict):
            return f"dict[{of_all(value)}, {of_all(value.values())}]"
        if kind in (list, CatalogList):
            return f"list[{of_all(value)}]"
        if kind is tuple:
            return f"tuple[{of_all(value)}, ...]"
        if kind in (set, frozenset):
            return f"{kind.__name__}[{of_all(value)}]"
        return _SCALARS.get(kind) or self._twin_name(kind) or ANY


def _union(members: Iterable[str]) -> str:
    unique = dict.fromkeys(members)
    return ANY if ANY in unique else " | ".join(unique)
