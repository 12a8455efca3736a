"""Has the API reference show a function's Python twin, which has its signature and docstring."""

import ast
from typing import Any

from griffe import Extension


class PythonTwins(Extension):
    """Skips `if not TYPE_CHECKING:`, under which a module swaps in the compiled twins."""

    def on_module_instance(self, *, node: Any, **_: Any) -> None:
        if isinstance(node, ast.Module):
            node.body = [each for each in node.body if not _is_only_run(each)]


def _is_only_run(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "not TYPE_CHECKING"
