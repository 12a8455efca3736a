"""From a loaded function or class back to what was written."""

import ast
import copy
import linecache
import sys
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from relica.errors import SetupError
from relica.runtime.inspection.bytecode import nested
from relica.runtime.place import Place


class CannotBuild(SetupError):
    """Something in a game cannot be compiled, or would not play the same if it were."""


class _File:
    """One parsed source file."""

    def __init__(self, path: str) -> None:
        linecache.checkcache(path)
        self.tree = ast.parse("".join(linecache.getlines(path)), path)
        self.codes = set(nested(compile(self.tree, path, "exec", dont_inherit=True)))
        self.functions: dict[tuple[int, str], ast.FunctionDef] = {}
        self.classes: dict[str, int] = {}
        self.rebound: set[str] = set()
        for node in ast.walk(self.tree):
            if isinstance(node, ast.FunctionDef):
                first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
                self.functions[first, node.name] = node
            elif isinstance(node, ast.ClassDef):
                self.classes[node.name] = node.lineno
            elif isinstance(node, ast.Global):
                self.rebound.update(node.names)


class Sources:
    """Reads each file once."""

    def __init__(self) -> None:
        self._files: dict[str, _File] = {}
        self._namespaces: dict[int, dict[str, Any]] = {}

    def has_tree(self, function: object) -> bool:
        """False for a lambda, a closure and what a decorator generated."""
        if type(function) is not FunctionType:
            return False
        code = function.__code__
        return set(code.co_freevars) <= {"__class__"} and self._written(code) is not None

    def tree(self, function: FunctionType) -> ast.FunctionDef:
        """A copy, which may be edited."""
        code = function.__code__
        written = self._written(code)
        if written is None or code not in self._file(code.co_filename).codes:
            raise CannotBuild(f"{place_of(function)}: the file has changed since it was imported")
        return copy.deepcopy(written)

    def place_of_class(self, kind: type) -> Place:
        path = getattr(sys.modules.get(kind.__module__), "__file__", None) or kind.__module__
        return Place(path, self._file(path).classes.get(kind.__name__, 1))

    def is_rebound(self, namespace: dict[str, Any], name: str) -> bool:
        """Whether its module has a `global` statement for it."""
        return name in self._file(namespace.get("__file__") or "").rebound

    def for_annotations(self, namespace: dict[str, Any]) -> dict[str, Any]:
        """A module's names, with those that it imports only for type checkers."""
        if id(namespace) not in self._namespaces:
            names = self._namespaces[id(namespace)] = dict(namespace)
            for node in self._file(namespace.get("__file__") or "").tree.body:
                if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
                    for each in node.body:
                        with suppress(Exception):
                            names |= imported(each, namespace)
        return self._namespaces[id(namespace)]

    def _written(self, code: CodeType) -> ast.FunctionDef | None:
        return self._file(code.co_filename).functions.get((code.co_firstlineno, code.co_name))

    def _file(self, path: str) -> _File:
        if path not in self._files:
            self._files[path] = _File(path)
        return self._files[path]


def imported(statement: ast.stmt, namespace: dict[str, Any]) -> dict[str, Any]:
    """The names that an import statement would bind."""
    names: dict[str, Any] = {}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        exec(compile(ast.Module([statement], []), "<import>", "exec"), namespace, names)
    return names


def place_of(function: FunctionType) -> Place:
    return Place(function.__code__.co_filename, function.__code__.co_firstlineno)
