"""A room's `metadata`, whose edits reach matchmaking and lobbies as an assignment does."""

import asyncio
from collections.abc import Callable
from copy import deepcopy
from typing import Any


class Metadata:
    """The value of one room. Whoever is lent it may edit it, so it is looked at afterwards."""

    __slots__ = ("_is_lent", "value")

    def __init__(self, first: Any) -> None:
        self.value = deepcopy(first)  # Or all rooms of a class would share its edits.
        self._is_lent = False

    def lend(self, on_edit: Callable[[], None]) -> Any:
        if isinstance(self.value, dict | list) and not self._is_lent:
            self._is_lent = True
            asyncio.get_running_loop().call_soon(self._compare, repr(self.value), on_edit)
        return self.value

    def _compare(self, before: str, on_edit: Callable[[], None]) -> None:
        self._is_lent = False
        if repr(self.value) != before:
            on_edit()
