"""Checks the source of a simulation, and of all it reaches, for the outside world.

It guards against mistakes. It is no sandbox for hostile code.
"""

import ast
from collections.abc import Collection, Iterator
from pathlib import Path

from relica.sim import Simulation
from relica.testing.determinism import bans
from relica.testing.determinism.findings import Finding, place
from relica.testing.determinism.hazards import Hazards
from relica.testing.determinism.source import Function, Source, Target, annotation_of


def check_purity(game: type[Simulation]) -> list[Finding]:
    """Covers the class and the module-level names it reaches, not the rest of its file."""
    source = Source(game.__module__)
    module = source.module(game.__module__)
    binders = source.binders(module, game.__qualname__.partition(".")[0]) if module else []
    if not binders:
        return [Finding(game.__qualname__, "has no Python source to check")]
    return _Walk(source, {base.__name__ for base in game.__mro__}).check(list(binders))


def check_module_purity(name: str) -> list[Finding]:
    source = Source(name)
    module = source.module(name)
    if module is None:
        return [Finding(name, "has no Python source to check")]
    return _Walk(source, ()).check([module])


class _Walk:
    def __init__(self, source: Source, game_classes: Collection[str]) -> None:
        self._source = source
        self._hazards = Hazards(source)
        self._game_classes = game_classes
        self._statements: set[ast.AST] = set()
        self._pending: list[ast.AST] = []
        self._reached: set[ast.AST] = set()
        self._problems: set[tuple[Path, int, str]] = set()

    def check(self, roots: list[Target]) -> list[Finding]:
        self._reach(roots)
        while self._pending:
            while self._pending:
                self._check_statement(self._pending.pop())
            self._check_writes()
        return [Finding(place(path, line), what) for path, line, what in sorted(self._problems)]

    def _reach(self, targets: list[Target]) -> None:
        for target in targets:
            if isinstance(target, ast.Module):
                self._reach(list(target.body))
            elif not isinstance(target, str):
                statement = self._source.top_statement(target)
                if statement not in self._statements:
                    self._statements.add(statement)
                    self._pending.append(statement)

    def _check_statement(self, statement: ast.AST) -> None:
        source = self._source
        for node in self._running_nodes(statement):
            self._reached.add(node)
            for problem in self._hazards.problems(node):
                self._report(node, problem)
            # `rules.damage` reaches one name, and `rules` on its own the whole module.
            is_prefix = isinstance(source.parent[node], ast.Attribute)
            for target in source.resolve(node):
                if isinstance(target, ast.Module):
                    self._reach([] if is_prefix else [target])
                elif not isinstance(target, str) and not source.in_function(target):
                    self._reach([target])

    def _running_nodes(self, node: ast.AST) -> Iterator[ast.AST]:
        """All but annotations, imports for them, and the game's `sample`, which no room calls."""
        match node:
            case ast.If(test=ast.Name(id="TYPE_CHECKING")):
                return
            case ast.ImportFrom(module="__future__"):
                return
            case ast.FunctionDef(name="sample") if self._is_sample_hook(node):
                return
            case ast.expr_context() | ast.operator() | ast.cmpop() | ast.boolop() | ast.unaryop():
                return
        yield node
        for child in ast.iter_child_nodes(node):
            if child is not annotation_of(node):
                yield from self._running_nodes(child)

    def _is_sample_hook(self, function: ast.AST) -> bool:
        owner = self._source.parent[function]
        is_played = any(
            ast.unparse(use) in ("self.sample", "cls.sample")
            for use in self._source.mentions["sample"]
        )
        return (
            isinstance(owner, ast.ClassDef) and owner.name in self._game_classes and not is_played
        )

    def _check_writes(self) -> None:
        """Anything in the game's files may write to a name that the game reads."""
        for node in [node for tree in self._source.files for node in ast.walk(tree)]:
            if not (write := self._hazards.shared_write(node)):
                continue
            written, roots = write
            if node not in self._reached and not any(map(self._is_read, roots)):
                continue
            if (callers := self._import_time_callers(node)) is None:
                self._report(node, f"{ast.unparse(written)}, written here, {bans.SHARED}")
            else:
                self._reach([node, *callers])

    def _is_read(self, root: ast.AST) -> bool:
        is_global = isinstance(root, ast.Name) and self._source.in_function(root)
        binders = self._source.resolve(root) if is_global else [root]
        return any(binder in self._reached for binder in binders)

    def _import_time_callers(self, node: ast.AST) -> list[Target] | None:
        """None if `node` can run after import. A decorator that fills a table cannot."""
        source = self._source
        if not source.in_function(node):
            return []
        function = source.top_statement(node)
        if not isinstance(function, Function):
            return None
        uses = [use for use in source.mentions[function.name] if function in source.resolve(use)]
        return list(uses) if uses and all(map(self._is_called_at_import, uses)) else None

    def _is_called_at_import(self, use: ast.AST) -> bool:
        user = self._source.parent[use]
        is_call = use is getattr(user, "func", None) or use in getattr(user, "decorator_list", ())
        return is_call and not self._source.in_function(use)

    def _report(self, node: ast.AST, problem: str) -> None:
        located = node.iter if isinstance(node, ast.comprehension) else node
        line = getattr(located, "lineno", 0)
        self._problems.add((self._source.file_of(node).path, line, problem))
