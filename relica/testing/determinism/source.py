"""A game's source as syntax trees, and what each name in them stands for."""

import ast
import importlib.util
import site
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

Target = ast.AST | str
"""One of the game's own modules, the node that binds a name in one, or an outside dotted name."""


@dataclass(frozen=True)
class File:
    module_name: str
    package: str
    path: Path


class Source:
    """Parses the game's own modules as their names come up."""

    def __init__(self, module_name: str) -> None:
        parts = module_name.split(".")
        # A bundled game owns its own package, not the rest of Relica.
        self._home = parts[: 3 if parts[0] == "relica" else 1]
        self._modules: dict[str, ast.Module | None] = {}
        self._bindings: dict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        self._declared: dict[tuple[ast.AST, str], ast.Global | ast.Nonlocal] = {}
        self.files: dict[ast.AST, File] = {}
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope: dict[ast.AST, ast.AST] = {}
        self.classes: list[ast.ClassDef] = []
        self.mentions: dict[str, list[ast.Name | ast.Attribute]] = defaultdict(list)

    def module(self, name: str) -> ast.Module | None:
        """The tree of a module, if it is the game's own and written in Python."""
        if name not in self._modules:
            file = _locate(name) if self._is_own(name) else None
            self._modules[name] = self._parse(file) if file else None
        return self._modules[name]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """From `node` itself up to its module."""
        yield node
        while node in self.parent:
            node = self.parent[node]
            yield node

    def file_of(self, node: ast.AST) -> File:
        return self.files[list(self.ancestors(node))[-1]]

    def top_statement(self, node: ast.AST) -> ast.AST:
        return list(self.ancestors(node))[-2]

    def in_function(self, node: ast.AST) -> bool:
        return any(isinstance(scope, Function | ast.Lambda) for scope in self._scopes(node))

    def is_module_level(self, binder: ast.AST) -> bool:
        scope = self.scope[binder]
        declared = self._declared.get((scope, _bound_name(binder) or ""))
        return isinstance(scope, ast.Module) or isinstance(declared, ast.Global)

    def binders(self, scope: ast.AST, name: str) -> list[ast.AST]:
        return self._bindings.get((scope, name), [])

    def resolve(self, node: ast.AST) -> list[Target]:
        """What a name or a dotted name stands for, through any imports and aliases of imports."""
        if isinstance(node, ast.Attribute):
            owners = self.resolve(node.value)
            return [target for owner in owners for target in self.member(owner, node.attr)]
        if not isinstance(node, ast.Name):
            return []
        for scope in self._scopes(node):
            hidden = isinstance(scope, ast.ClassDef) and scope is not self.scope[node]
            if not hidden and (targets := self._lookup(scope, node.id, ())):
                return targets
        return [f"builtins.{node.id}"]

    def outside_names(self, node: ast.AST) -> set[str]:
        return {target for target in self.resolve(node) if isinstance(target, str)}

    def member(self, owner: Target, name: str, via: tuple[ast.AST, ...] = ()) -> list[Target]:
        if isinstance(owner, str):
            return [self.module(f"{owner}.{name}") or f"{owner}.{name}"]
        if isinstance(owner, ast.ClassDef):
            return self._lookup(owner, name, via)
        if isinstance(owner, ast.Module):
            targets, file = self._lookup(owner, name, via), self.files[owner]
            may_be_submodule = not targets and file.module_name == file.package
            return self.member(file.package, name) if may_be_submodule else targets
        return []

    def imported(self, alias: ast.alias, via: tuple[ast.AST, ...] = ()) -> list[Target]:
        if isinstance(self.parent[alias], ast.ImportFrom):
            return self.member(self._import_source(alias), alias.name, (*via, alias))
        name = alias.name if alias.asname else alias.name.partition(".")[0]
        return [self.module(name) or name]

    def _import_source(self, alias: ast.AST) -> ast.Module | str:
        statement = self.parent[alias]
        assert isinstance(statement, ast.ImportFrom)
        relative = "." * statement.level + (statement.module or "")
        name = importlib.util.resolve_name(relative, self.file_of(alias).package)
        return self.module(name) or name

    def _lookup(self, scope: ast.AST, name: str, via: tuple[ast.AST, ...]) -> list[Target]:
        """`via` holds the imports followed so far, since they may form a circle."""
        targets: list[Target] = []
        for binder in self.binders(scope, name):
            if binder not in via:
                targets += self.imported(binder, via) if isinstance(binder, ast.alias) else [binder]
        for star in self.binders(scope, "*"):
            if not targets and star not in via:
                source = self._import_source(star)
                if isinstance(source, ast.Module):
                    targets = self._lookup(source, name, (*via, star))
                elif hasattr(sys.modules.get(source), name):
                    targets = [f"{source}.{name}"]
        return targets

    def _scopes(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.scope:
            node = self.scope[node]
            yield node

    def _is_own(self, name: str) -> bool:
        parts = name.split(".")
        if parts[: len(self._home)] == self._home:
            return True
        if parts[0] == "relica" or parts[0] in sys.stdlib_module_names:
            return False
        file = _locate(parts[0])
        installed = [*site.getsitepackages(), site.getusersitepackages()]
        return file is not None and not any(map(file.path.is_relative_to, installed))

    def _parse(self, file: File) -> ast.Module:
        tree = ast.parse(b"" if file.path.is_dir() else file.path.read_bytes(), file.path)
        self.files[tree] = file
        for node in ast.walk(tree):
            for child in ast.iter_child_nodes(node):
                self.parent[child] = node
                self.scope[child] = self._scope_of(child, node)
            if isinstance(node, ast.Global | ast.Nonlocal):
                self._declared.update({(self.scope[node], name): node for name in node.names})
            elif isinstance(node, ast.ClassDef):
                self.classes.append(node)
            elif isinstance(node, ast.Name | ast.Attribute):
                self.mentions[node.id if isinstance(node, ast.Name) else node.attr].append(node)
        for node in ast.walk(tree):
            if name := _bound_name(node):
                declared = self._declared.get((self.scope[node], name))
                if not isinstance(declared, ast.Nonlocal):
                    self._bindings[tree if declared else self.scope[node], name].append(node)
        return tree

    def _scope_of(self, node: ast.AST, parent: ast.AST) -> ast.AST:
        """Defaults, decorators and a comprehension's first iterable belong to the scope outside."""
        if isinstance(parent, ast.Module | Comprehension):
            return parent
        if isinstance(node, ast.arg):
            return self.parent[parent]
        if isinstance(parent, Function | ast.ClassDef) and isinstance(node, ast.stmt):
            return parent
        if isinstance(parent, ast.Lambda) and node is parent.body:
            return parent
        scope = self.scope[parent]
        if isinstance(scope, Comprehension) and (
            node is scope.generators[0].iter
            or (isinstance(parent, ast.NamedExpr) and node is parent.target)
        ):
            return self.scope[scope]
        return scope


def annotation_of(node: ast.AST | None) -> ast.AST | None:
    return getattr(node, "annotation", None) or getattr(node, "returns", None)


def _bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
            return name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
    return None


def _locate(name: str) -> File | None:
    loaded = sys.modules.get(name)
    origin = getattr(loaded, "__file__", None)
    package = getattr(loaded, "__package__", None)
    if origin is None:
        try:
            spec = importlib.util.find_spec(name)
        except (ImportError, ValueError):
            return None
        if spec is None:
            return None
        # A folder with no __init__.py is a package too.
        origin = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
        package = spec.parent
    path = Path(origin)
    return File(name, package or "", path) if path.suffix == ".py" or path.is_dir() else None
