from collections.abc import Iterable

class Kind:
    label: str
    wire: str
    cls: type | None
    may_loop: bool
    def __init__(self, label: str, wire: str = "") -> None: ...

class IntKind(Kind):
    def __init__(self, label: str, wire: str, width: int, low: int, high: int) -> None: ...

class FloatKind(Kind):
    def __init__(self, label: str, wire: str, width: int) -> None: ...

class BoolKind(Kind): ...
class StrKind(Kind): ...

class ChoiceKind(Kind):
    def __init__(self, base: Kind, choices: Iterable[object]) -> None: ...
