"""Turns successive views into the rows of a frame, and frames back into a view.

A row is `[id, bitmask, *changed_values]`, bit n standing for field n. This is the reference;
relica._core.delta has the same encoder on C data.
"""

from collections.abc import Sequence
from typing import Any

from relica.sim.exact import MAX_SAFE_INT
from relica.sim.plain import MAX_INT, TOO_LARGE
from relica.sim.simulation import View

__all__ = ["MAX_FIELDS", "DeltaDecoder", "DeltaEncoder"]

MAX_FIELDS = 31
"""JavaScript's bit operators work on signed 32-bit integers."""

Row = list[Any]


class DeltaEncoder:
    """Remembers the last view it was given, and reports what differs in the next."""

    def __init__(self) -> None:
        self._baseline: View = {}

    def encode(self, view: View) -> tuple[list[Row], list[Any]]:
        """The changed rows and the removed ids. A bad view raises and changes nothing."""
        for row_id, values in view.items():
            _check_row(row_id, values)
        rows = [_row(row_id, values, self._baseline.get(row_id)) for row_id, values in view.items()]
        removed_ids = [row_id for row_id in self._baseline if row_id not in view]
        self._baseline = dict(view)
        return [row for row in rows if row], removed_ids

    def keyframe(self) -> list[Row]:
        """Every row in full, as last encoded."""
        return [_row(row_id, values, None) for row_id, values in self._baseline.items()]


class DeltaDecoder:
    """What a client does with frames. `view` and `tick` are as of the last one applied."""

    def __init__(self) -> None:
        self.tick = 0
        self.view: View = {}

    def apply(self, frame: Sequence[Any]) -> View:
        """Apply `[tick, is_keyframe, rows, removed_ids]`. Earlier views stay as they are."""
        tick, is_keyframe, rows, removed_ids = frame
        view = {} if is_keyframe else dict(self.view)
        for row_id in removed_ids:
            view.pop(row_id, None)
        for row_id, mask, *changed in rows:
            fields = dict(enumerate(view.get(row_id, ())))
            bits = [bit for bit in range(mask.bit_length()) if mask >> bit & 1]
            fields.update(zip(bits, changed, strict=True))
            if len(fields) < mask.bit_length():
                raise ValueError(f"row {row_id!r} changes fields never sent; start at a keyframe")
            view[row_id] = tuple(fields.values())
        self.tick, self.view = tick, view
        return view


def _row(row_id: Any, values: tuple[Any, ...], before: tuple[Any, ...] | None) -> Row:
    if before is None:
        return [row_id, (1 << len(values)) - 1, *values]
    if len(before) != len(values):
        raise ValueError(
            f"view[{row_id!r}] had {len(before)} fields and now has {len(values)}; "
            "a row keeps its length, so pad it or give it a new id"
        )
    mask, changed = 0, []
    for bit, (old, new) in enumerate(zip(before, values, strict=True)):
        if type(old) is not type(new) or old != new:
            mask |= 1 << bit
            changed.append(new)
    return [row_id, mask, *changed] if mask else []


def _check_row(row_id: Any, values: Any) -> None:
    if not (type(row_id) is str or _is_safe_int(row_id)):
        raise ValueError(f"view id {row_id!r} must be a string or an integer within 2^53")
    if not isinstance(values, tuple):
        raise ValueError(f"view[{row_id!r}] must be a tuple, not {type(values).__name__}")
    if len(values) > MAX_FIELDS:
        raise ValueError(
            f"view[{row_id!r}] has {len(values)} fields, but a row holds {MAX_FIELDS}; split it"
        )
    for field, value in enumerate(values):
        if type(value) is int:
            if abs(value) > MAX_INT:
                raise ValueError(f"view[{row_id!r}][{field}] {TOO_LARGE}")
        elif not (value is None or type(value) in (str, bool)):
            raise ValueError(
                f"view[{row_id!r}][{field}] is {value!r}, but a field must be an integer, "
                "a string, a bool or None"
            )


def _is_safe_int(value: Any) -> bool:
    return type(value) is int and -MAX_SAFE_INT <= value <= MAX_SAFE_INT
