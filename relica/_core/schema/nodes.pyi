from collections.abc import Callable, Sequence

from relica._core.schema.kinds import Kind

class Layout:
    fields: tuple[Field, ...]
    by_name: dict[str, Field]
    def __init__(
        self,
        fields: Sequence[Field],
        constants: dict[str, object],
        factories: dict[str, Callable[[], object]],
    ) -> None: ...

class Node:
    def __init__(self, /, **given: object) -> None: ...

class Field:
    name: str
    kind: Kind
    index: int
    shown_by: int
    items_shown_by: int
    items_hidden_by: int
    streamed: object
    optional: bool
    filtered: bool
    container: str | None
    def __init__(
        self,
        slot: object,
        kind: Kind,
        index: int,
        *,
        optional: bool = False,
        shown_by: int = 0,
        items_shown_by: int = 0,
        items_hidden_by: int = 0,
        streamed: object = None,
    ) -> None: ...

class ChildKind(Kind):
    def __init__(self, label: str, cls: type[Node]) -> None: ...
