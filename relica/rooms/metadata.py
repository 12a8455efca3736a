"""A room's `metadata`, whose edits reach matchmaking and lobbies as an assignment does."""

import asyncio
from collections.abc import Callable
from copy import deepcopy
from typing import Any


class Metadata:
    """The value of one room. Whoever is lent it may edit it, so it is looked at afterwards.

    Its dicts and lists lend it again before each edit, so a reference to one may be kept.
    """

    __slots__ = ("_is_lent", "_on_edit", "value")

    def __init__(self, first: Any, on_edit: Callable[[], None]) -> None:
        self._on_edit = on_edit
        self._is_lent = False
        self.assign(deepcopy(first))  # Or all rooms of a class would share its edits.

    def assign(self, value: Any) -> None:
        self.value = self.adopt(value)

    def adopt(self, value: Any) -> Any:
        """The same data, in dicts and lists that report to this room."""
        kind = type(value)
        if kind is tuple:
            return tuple(map(self.adopt, value))
        if kind not in _WATCHED or getattr(value, "owner", None) is self:
            return value
        watched = _WATCHED[kind](value)
        watched.owner = self
        self.adopt_items(watched)
        return watched

    def adopt_items(self, watched: Any) -> None:
        base: Any = dict if isinstance(watched, dict) else list
        for key, item in watched.items() if base is dict else enumerate(watched):
            if (adopted := self.adopt(item)) is not item:
                base.__setitem__(watched, key, adopted)

    def lend(self) -> Any:
        if isinstance(self.value, dict | list) and not self._is_lent:
            asyncio.get_running_loop().call_soon(self._compare, repr(self.value))
            self._is_lent = True
        return self.value

    def _compare(self, before: str) -> None:
        self._is_lent = False
        if repr(self.value) != before:
            self._on_edit()


def _reporting(method: Callable[..., Any]) -> Any:
    def edit(self: Any, /, *args: Any, **options: Any) -> Any:
        if (owner := self.owner) is None:
            return method(self, *args, **options)
        owner.lend()
        result = method(self, *args, **options)
        owner.adopt_items(self)
        return result

    return edit


class _Dict(dict[Any, Any]):
    """A dict within a room's metadata. A copy of it is a plain one."""

    owner: Metadata | None = None

    def __reduce_ex__(self, protocol: object) -> Any:
        return dict, (dict(self),)

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        if key not in self:
            self[key] = default
        return self[key]


class _List(list[Any]):
    """A list within a room's metadata. A copy of it is a plain one."""

    owner: Metadata | None = None

    def __reduce_ex__(self, protocol: object) -> Any:
        return list, (list(self),)


for _class, _edits in (
    (_Dict, "__ior__ popitem update"),
    (_List, "__iadd__ __imul__ append extend insert remove reverse sort"),
):
    for _name in f"__setitem__ __delitem__ clear pop {_edits}".split():
        setattr(_class, _name, _reporting(getattr(_class, _name)))

_WATCHED: dict[type, Any] = {dict: _Dict, _Dict: _Dict, list: _List, _List: _List}
