"""Lag compensation: where things were, as a client saw them when it acted."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from typing import Any, Literal, Self, TypeAlias

Interpolation: TypeAlias = Literal["linear", "step"]
Timeline: TypeAlias = Literal["snapshot", "reckon"]
Entities: TypeAlias = Mapping[Any, Any] | Iterable[Any]

_UNCHANGING = (int, float, str, bytes, tuple, frozenset, Enum)


class _Group:
    """The recent values of some fields of some objects, one frame to a patch."""

    def __init__(
        self,
        entities: Callable[[], Entities],
        fields: Sequence[str],
        interpolate: Interpolation | Callable[[Any], Interpolation],
        mode: Timeline,
    ) -> None:
        if isinstance(fields, str):
            raise TypeError(f"fields takes a list of names, as in fields=[{fields!r}]")
        if mode not in ("snapshot", "reckon"):
            raise ValueError(f'mode is "snapshot" or "reckon", not {mode!r}')
        if not (callable(interpolate) or interpolate in ("linear", "step")):
            raise ValueError(f'interpolate is "linear", "step" or a function, not {interpolate!r}')
        self.mode = mode
        self._entities = entities
        self._columns = {name: column for column, name in enumerate(fields)}
        self._interpolate = interpolate
        # By identity, as a dataclass has no hash. Each row ends with its object, to keep the id.
        self._frames: deque[tuple[float, dict[int, list[Any]]]] = deque()

    def record(self, time: float, oldest: float) -> None:
        entities, frames = self._entities(), self._frames
        rows = {
            id(entity): [*(getattr(entity, name, None) for name in self._columns), entity]
            for entity in (entities.values() if isinstance(entities, Mapping) else entities)
        }
        if frames and frames[-1][0] == time:
            frames.pop()
        frames.append((time, rows))
        while len(frames) > 1 and frames[1][0] <= oldest:
            frames.popleft()

    def value(self, entity: Any, field: str, time: float) -> Any:
        """None if it was never recorded. Before or after its records, it is the nearest one."""
        if (column := self._columns.get(field)) is None:
            return None
        later, later_time = None, time
        for frame_time, rows in reversed(self._frames):
            if (row := rows.get(id(entity))) is None or (value := row[column]) is None:
                continue
            if frame_time > time:
                later, later_time = value, frame_time
            elif later is None or later == value or not self._blends(entity, value):
                return value
            else:
                return value + (later - value) * ((time - frame_time) / (later_time - frame_time))
        return later

    def _blends(self, entity: Any, value: Any) -> bool:
        way = self._interpolate(entity) if callable(self._interpolate) else self._interpolate
        return way == "linear" and type(value) in (int, float)


class RewindView:
    """The attached objects at one past moment."""

    def __init__(self, groups: Sequence[_Group], time: float, reckon_time: float) -> None:
        self.time = time
        """The room time at which `"snapshot"` fields are read."""
        self.reckon_time = reckon_time
        """The room time at which `"reckon"` fields are read."""
        self._groups = groups

    def value(self, entity: Any, field: str) -> Any:
        """The field as it was then, or as it is now if it has never been recorded."""
        for group in self._groups:
            time = self.reckon_time if group.mode == "reckon" else self.time
            if (value := group.value(entity, field, time)) is None:
                continue
            if not isinstance(value, _UNCHANGING):  # Every record would show it as it is now.
                raise TypeError(
                    f"{type(entity).__name__}.{field} is a {type(value).__name__}, which cannot be "
                    "rewound; attach the object that has the numbers"
                )
            return value
        return getattr(entity, field)

    def read(self, entity: Any, fields: Iterable[str]) -> dict[str, Any]:
        return {field: self.value(entity, field) for field in fields}


class Rewind:
    """Records attached objects with each patch, so it has the very values that clients blend.

    Fields must hold plain values: for a nested `position`, attach the positions themselves.
    """

    def __init__(
        self,
        max_rewind_ms: float,
        now: Callable[[], float],
        times_of: Callable[[str], tuple[float, float] | None],
    ) -> None:
        if not 0 <= max_rewind_ms < float("inf"):
            raise ValueError(f"max_rewind_ms must be finite and 0 or more, not {max_rewind_ms}")
        self.max_rewind_ms = max_rewind_ms
        self._now = now
        self._times_of = times_of
        self._groups: list[_Group] = []
        self._recorded_at = 0.0

    def attach_all(
        self,
        entities: Callable[[], Entities],
        fields: Sequence[str],
        *,
        interpolate: Interpolation | Callable[[Any], Interpolation] = "linear",
        mode: Timeline = "snapshot",
    ) -> Self:
        """Record these fields of each object in the collection that `entities()` gives.

        `"step"` holds a value until the next, as for something that teleports. `mode` says how
        clients draw the objects: `"snapshot"` if they interpolate, `"reckon"` if they extrapolate.
        """
        if not callable(entities):  # Assigning to a state's field makes another collection.
            raise TypeError("attach_all takes a function, as in lambda: self.state.enemies")
        self._groups.append(_Group(entities, fields, interpolate, mode))
        return self

    def attach(
        self,
        entity: Any,
        fields: Sequence[str],
        *,
        interpolate: Interpolation = "linear",
        mode: Timeline = "snapshot",
    ) -> Self:
        """Like `attach_all`, for one object."""
        return self.attach_all(lambda: [entity], fields, interpolate=interpolate, mode=mode)

    def last_seen_by(self, session_id: str) -> RewindView:
        """What the client showed at its last consumed input; with no time, the last patch."""
        render_time, reckon_time = self._times_of(session_id) or (0, 0)
        return RewindView(self._groups, self._clamped(render_time), self._clamped(reckon_time))

    def at(self, time: float) -> RewindView:
        """At a room time, in milliseconds. `"reckon"` fields are read half way from then to now."""
        halfway = (time + self._now()) / 2 if time > 0 else 0
        return RewindView(self._groups, self._clamped(time), self._clamped(halfway))

    def record(self, time: float) -> None:
        """Internal."""
        self._recorded_at = time
        for group in self._groups:
            group.record(time, time - self.max_rewind_ms)

    def _clamped(self, time: float) -> float:
        """A client chooses its times, and says 0 until it knows the room's."""
        newest = self._recorded_at
        return min(max(time, newest - self.max_rewind_ms), newest) if time > 0 else newest
