from collections.abc import Callable, Mapping
from typing import Any

from relica._core.schema.nodes import Node

class Journal:
    on_change: Callable[[], object] | None
    def __init__(self, root: Node, types: Mapping[Any, tuple[type[Node], int]]) -> None: ...
    def replace_root(self, root: Node) -> None: ...
    def close(self) -> None: ...
