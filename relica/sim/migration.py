"""Brings a saved state forward to the version that today's code reads."""

from collections.abc import Callable, Mapping
from typing import Any

State = dict[str, Any]
Migrator = Callable[[State], object]


class SnapshotError(ValueError):
    """A state cannot be saved, or a snapshot restored by this code. The message says why."""


class NewerSnapshot(SnapshotError):
    """Newer code wrote the snapshot, so it must be left as it is."""


def migrate(state: State, game: str, version: int, migrators: Mapping[int, Migrator]) -> None:
    """Edit `state` up to `version`. `migrators[n]` turns version n into n + 1."""
    saved = state.get("version")
    if type(saved) is not int or saved < 1:
        raise SnapshotError(f"this {game} snapshot has no valid version: {saved!r}")
    if saved > version:
        raise NewerSnapshot(
            f"this {game} snapshot is version {saved}, but this code reads up to version "
            f"{version}; upgrade to the release that wrote it"
        )
    for older in range(saved, version):
        if older not in migrators:
            raise SnapshotError(
                f"{game} has no migrator from version {older} to {older + 1}; "
                f"add one as migrators[{older}]"
            )
        result = migrators[older](state)
        # A lambda that edits in place may return a part of the state by accident.
        if isinstance(result, dict) and result is not state and "rng" in result:
            state.clear()
            state.update(result)
        state["version"] = older + 1
