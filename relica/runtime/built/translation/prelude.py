"""The first lines of every twin module. guards.h has the bodies of the first four functions."""

from collections.abc import Callable
from typing import Any, Final, final

_ABSENT: Final = object()
_set_frozen: Final[Any] = object.__setattr__


def _begin() -> bool:
    """Forgets the doubts of the last call, and notes how deep the stack is."""
    return True


def _pulse() -> bool:
    """Raises if the watchdog does, if the stack is deep, or if there has been a doubt."""
    return True


def _doubt() -> bool:
    """This call may not end as the source's would, whatever the game catches."""
    return True


def _set_like(original: Any, items: list[Any]) -> Any:
    """A set of `items`, each in the place of the item of `original` that has its hash."""
    return original


def _is(left: object, right: object) -> bool:
    """Compiled code copies and shares numbers, strings and tuples where Python does not."""
    kind = type(left)
    is_value = kind is int or kind is str or kind is tuple or kind is float or kind is bytes
    if is_value and kind is type(right) and left == right:
        if isinstance(left, int) and -5 <= left <= 256:  # Python has only one of each.
            return True
        _doubt()
        raise TypeError(f"compiled, `is` cannot tell one {kind.__name__} from its equal; use ==")
    return left is right


def _is_not(left: object, right: object) -> bool:
    return not _is(left, right)


def _caught(error: BaseException | None) -> None:
    """Compiled code has reasons of its own to raise the first, and other words for the last."""
    if isinstance(error, (AttributeError, NameError, OverflowError, RuntimeError, TypeError)) or (
        type(error) is ValueError and str(error).endswith("values to unpack")
    ):
        _doubt()
        _pulse()  # At once, so that the line is named.


@final
class _Layout:
    """How an object of one class is copied to the other side."""

    def __init__(self, original: Any, kind: Any, names: tuple[str, ...], is_frozen: bool) -> None:
        self.kind = kind
        self.new = kind.__new__
        self.names = names
        self.known = frozenset(names)
        self.may_have_more: bool = original.__dictoffset__ != 0
        self.is_frozen = is_frozen


@final
class _Crossing:
    """One deep copy, from the source's classes to their twins or back."""

    def __init__(
        self,
        layouts: dict[type, _Layout],
        settled: dict[int, Any],
        special: Callable[[Any, Any], Any],
        keeps: Callable[[Any], bool] | None = None,
    ) -> None:
        self.layouts = layouts
        self.settled = settled
        self.special = special
        self.keeps = keeps
        self.made: dict[int, Any] = {}
        self.originals: list[Any] = []

    def note(self, original: Any, made: Any) -> Any:
        self.made[id(original)] = made
        self.originals.append(original)  # So that no other object gets its id.
        return made

    def copy(self, value: Any) -> Any:
        kind = type(value)
        if kind is int or kind is str or kind is bool or value is None or kind is float:
            return value
        _pulse()
        key: Any = id(value)
        found = self.made.get(key, _ABSENT)
        if found is _ABSENT:
            found = self.settled.get(key, _ABSENT)
        if found is not _ABSENT:
            return found
        if self.keeps is not None and self.keeps(value):
            return self.note(value, value)
        layout = self.layouts.get(kind)
        if layout is not None:
            if layout.may_have_more and not layout.known.issuperset(value.__dict__):
                extra = min(set(value.__dict__) - layout.known)
                raise TypeError(f"{kind.__name__} does not declare its attribute {extra}")
            return self.fill(value, self.note(value, layout.new(layout.kind)), layout)
        if kind is list:
            old_items: list[Any] = value
            items: list[Any] = self.note(value, [])
            for item in old_items:
                items.append(self.copy(item))
            return items
        if kind is dict:
            old_table: dict[Any, Any] = value
            table: dict[Any, Any] = self.note(value, {})
            for name, item in old_table.items():
                table[self.copy(name)] = self.copy(item)
            return table
        if kind is tuple:
            return self.note(value, tuple([self.copy(item) for item in value]))
        return self.note(value, self.special(value, self))

    def fill(self, original: Any, made: Any, layout: _Layout) -> Any:
        for name in layout.names:
            item = getattr(original, name, _ABSENT)
            if item is _ABSENT:
                continue
            item = self.copy(item)
            try:
                if layout.is_frozen:
                    _set_frozen(made, name, item)
                else:
                    setattr(made, name, item)
            except TypeError as error:
                raise TypeError(f"{type(original).__name__}.{name}: {error}") from None
        return made
