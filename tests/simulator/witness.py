"""Triggers that copy down what is committed, so that retention hides nothing from the model."""

import json
from collections import defaultdict
from typing import NamedTuple

_COPIES = {
    "commits": (
        "UPDATE ON rooms WHEN new.commit_number <> old.commit_number",
        "new.id, new.commit_number, new.tick, new.tick_time_ms, new.status, now(), writer()",
    ),
    "statuses": ("UPDATE ON rooms WHEN new.status <> old.status", "new.id, new.status, now()"),
    "journal": (
        "INSERT ON journal",
        "new.room_id, new.commit_number, new.position, new.tick, new.kind, new.detail, new.state",
    ),
    "items": ("INSERT ON items", "new.id, new.player_id, new.data"),
    "sales": (
        "UPDATE ON items WHEN old.spent_in IS NULL AND new.spent_in IS NOT NULL",
        "new.id, new.player_id",
    ),
    "faults": (
        "INSERT ON relica_faults",
        "new.room_id, new.detail, (SELECT tick FROM rooms WHERE id = new.room_id), writer()",
    ),
    "folds": (
        "DELETE ON journal WHEN EXISTS (SELECT 1 FROM rooms WHERE id = old.room_id"
        " AND status <> 'finished')",
        "old.room_id, (SELECT status FROM rooms WHERE id = old.room_id)",
    ),
}


class Entry(NamedTuple):
    tick: int
    kind: str
    detail: object
    state: bytes | None


class Commit(NamedTuple):
    tick: int
    tick_time_ms: int
    status: str
    time: float
    writer: int
    journal: list[Entry]


class Witness:
    def __init__(self, disk, time):
        self._disk = disk
        disk.define("now", time)
        disk.define("writer", lambda: disk.writer)
        for name, (event, values) in _COPIES.items():
            columns = ", ".join(f"c{n}" for n in range(values.count(",") + 1))
            disk.rows(f"CREATE TABLE seen_{name} ({columns})")
            copy = f"INSERT INTO seen_{name} VALUES ({values})"
            disk.rows(f"CREATE TRIGGER see_{name} AFTER {event} BEGIN {copy}; END")

    def saw(self, name):
        return self._disk.rows(f"SELECT * FROM seen_{name} ORDER BY rowid")

    def histories(self):
        """Each room's commits, in order."""
        journals, histories = defaultdict(list), defaultdict(list)
        for room_id, number, _, tick, kind, detail, state in sorted(self.saw("journal")):
            journals[room_id, number].append(Entry(tick, kind, json.loads(detail), state))
        for room_id, number, *commit in self.saw("commits"):
            histories[room_id].append(Commit(*commit, journals[room_id, number]))
        return histories

    def pauses(self):
        """From when until when each room was paused."""
        pauses = defaultdict(list)
        for room_id, status, time in self.saw("statuses"):
            if status == "paused":
                pauses[room_id].append([time, float("inf")])
            elif pauses[room_id]:
                pauses[room_id][-1][1] = min(pauses[room_id][-1][1], time)
        return pauses
