from collections.abc import Callable, Iterable

from relica.schema.model import Schema
from relica.schema.views import StateView


class StateEncoder:
    def __init__(self, root: Schema, on_change: Callable[[], object] | None = None) -> None:
        self.root = root
        self.on_change = on_change

    def handshake(self, legacy: bool) -> bytes:
        raise NotImplementedError

    def full_state(self, view: StateView | None = None, resync: bool = False) -> bytes:
        raise NotImplementedError

    def patches(self, views: Iterable[StateView | None]) -> dict[StateView | None, bytes]:
        raise NotImplementedError

    def replace(self, root: Schema) -> None:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError
