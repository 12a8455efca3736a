"""A room's `metadata`, whose edits reach matchmaking and lobbies as an assignment does."""

import asyncio
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from copy import deepcopy
from typing import Any, Self

from relica.rooms.clock import Alarm, Clock

_LOOK_SECONDS = 1
_ABSENT = object()


class Metadata:
    """The value of one room. Its collections are copies that report their own edits.

    Any other object that can change, such as a dataclass, cannot report. While the value may hold
    one, it is looked over after each use, and once a second for the sake of kept references.
    """

    __slots__ = ("_alarm", "_clock", "_is_due", "_on_edit", "_seen", "value")

    def __init__(self, first: Any, clock: Clock, on_edit: Callable[[], None]) -> None:
        self._clock: Clock | None = clock
        self._on_edit = on_edit
        self._is_due = False
        self._alarm: Alarm | None = None
        self._seen: str | None = None
        self.assign(deepcopy(first))  # Or all rooms of a class would share its edits.

    def assign(self, value: Any) -> None:
        self.value = self.adopt(value)
        if self._alarm:
            self._seen = repr(self.value)

    def lend(self) -> Any:
        if self._alarm:
            self._look_soon()
        return self.value

    def close(self) -> None:
        """The room has ended."""
        self._clock = None
        if self._alarm:
            self._alarm.cancel()
            self._alarm = None

    def adopt(self, value: Any) -> Any:
        """The same data, in collections that report to this room."""
        kind = type(value)
        if kind is tuple:
            return tuple(map(self.adopt, value))
        if isinstance(value, _Watched):
            return value if value.owner is self else self.adopt(value.plain())
        if kind not in _WATCHED:
            if self._clock and not self._alarm and _can_change(value):
                self._alarm = self._clock.call_later(_LOOK_SECONDS, self._look_regularly)
            return value
        watched = _WATCHED[kind]()
        if kind is defaultdict:
            watched.default_factory = value.default_factory
        if kind is list:
            watched.extend(map(self.adopt, value))
        elif kind is set:
            watched.update(value)
        else:
            for key, item in value.items():
                watched[key] = self.adopt(item)
        watched.owner = self
        return watched

    def edited(self) -> None:
        self._seen = None
        self._look_soon()

    def _look_soon(self) -> None:
        if not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_soon(self._look)

    def _look_regularly(self) -> None:
        assert self._clock
        self._alarm = self._clock.call_later(_LOOK_SECONDS, self._look_regularly)
        self._look_soon()

    def _look(self) -> None:
        self._is_due = False
        before, self._seen = self._seen, repr(self.value) if self._alarm else ""
        if self._seen != before and self._clock:
            self._on_edit()


def _can_change(value: object) -> bool:
    """What is hashed by its content cannot."""
    try:
        hash(value)
    except TypeError:
        return True
    return value is not None and type(value).__hash__ is object.__hash__


class _Watched:
    """A collection within a room's metadata. A copy of it is a plain one."""

    __slots__ = ()
    owner: Metadata | None = None

    def plain(self: Any) -> Any:
        return _PLAIN[type(self)](self)

    def __copy__(self) -> Any:
        return self.plain()

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _same, (self.plain(),)

    def __repr__(self) -> str:
        return repr(self.plain())

    def _adopt(self, value: Any) -> Any:
        return self.owner.adopt(value) if self.owner else value

    def _edited(self) -> None:
        if self.owner:
            self.owner.edited()


def _same(value: Any) -> Any:
    return value


def _reports(resizing: str, others: str = "") -> Callable[[type], type]:
    """Makes these methods report. Those in `resizing` have changed nothing if the size is equal."""

    def reporting(cls: Any, name: str) -> Callable[..., Any]:
        only_resizes = name in resizing.split()

        def edit(self: Any, /, *args: Any, **options: Any) -> Any:
            size = len(self) if only_resizes else None
            try:
                return getattr(super(cls, self), name)(*args, **options)
            finally:
                if len(self) != size:
                    self._edited()

        return edit

    def decorate(cls: type) -> type:
        for name in f"{resizing} {others}".split():
            setattr(cls, name, reporting(cls, name))
        return cls

    return decorate


@_reports("__delitem__ clear pop popitem")
class _Dict(_Watched, dict[Any, Any]):
    """Everything that goes in passes through `__setitem__`."""

    def __setitem__(self, key: Any, value: Any) -> None:
        before, value = self.get(key, _ABSENT), self._adopt(value)
        super().__setitem__(key, value)
        if type(before) is not type(value) or _can_change(value) or before != value:
            self._edited()

    def update(self, other: Any = (), /, **more: Any) -> None:
        for key, value in dict(other, **more).items():
            self[key] = value

    def __ior__(self, other: Any) -> Self:  # type: ignore[misc]
        self.update(other)
        return self

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        if key not in self:
            self[key] = default
        return self[key]


class _Counter(Counter[Any], _Dict):
    """A `Counter` makes its edits through the dict beneath it."""

    __repr__ = _Watched.__repr__


@_reports("", "move_to_end")
class _OrderedDict(_Dict, OrderedDict[Any, Any]):
    """Its order is part of what lobbies show."""


class _DefaultDict(_Dict, defaultdict[Any, Any]):
    """What its factory makes is watched too."""

    def plain(self) -> Any:
        return defaultdict(self.default_factory, self)

    def __missing__(self, key: Any) -> Any:
        super().__missing__(key)
        return self[key]


@_reports("__delitem__ __imul__ clear pop remove", "reverse sort")
class _List(_Watched, list[Any]):
    """It adopts only the items that it is given, so an edit costs no more for a long list."""

    def __setitem__(self, where: Any, value: Any) -> None:
        is_slice = isinstance(where, slice)
        super().__setitem__(where, [*map(self._adopt, value)] if is_slice else self._adopt(value))
        self._edited()

    def insert(self, index: Any, value: Any, /) -> None:
        self[index:index] = [value]

    def append(self, value: Any, /) -> None:
        self.extend([value])

    def extend(self, values: Any, /) -> None:
        self[len(self) :] = values

    def __iadd__(self, values: Any) -> Self:  # type: ignore[misc]
        self.extend(values)
        return self


@_reports(
    "__iand__ __ior__ __isub__ add clear difference_update discard intersection_update pop remove "
    "update",
    "__ixor__ symmetric_difference_update",
)
class _Set(_Watched, set[Any]):
    """Its members cannot change, so none needs adopting."""


_WATCHED: dict[type, Any] = {
    dict: _Dict,
    Counter: _Counter,
    OrderedDict: _OrderedDict,
    defaultdict: _DefaultDict,
    list: _List,
    set: _Set,
}
_PLAIN = {watched: plain for plain, watched in _WATCHED.items()}
