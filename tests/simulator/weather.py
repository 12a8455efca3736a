"""The mix of faults and settings of one seed. A fault that is always on hides the rarer paths."""

from dataclasses import dataclass, replace

from relica import Settings

LEASE_SECONDS = 5
MISHAPS = ("crash", "restart", "stall", "outage", "partition", "downtime", "hiccup", "resume")
DEPLOYS = ("new_catalog", "new_pace", "new_version", "flawed", "rollback", "canary")
RARE_FAULTS = ("clock_jump", "impure")
"""Each of these rules out some of the checks."""
FAULTS = (*MISHAPS, *DEPLOYS, *RARE_FAULTS)
_THEMES = (
    [],
    ["flawed", "flawed", "rollback"],
    ["flawed", "resume", "canary"],
    ["new_version", "new_version", "rollback", "rollback"],
)
"""Faults that tell most when they come together."""


@dataclass
class Weather:
    storm_seconds: float
    processes: int
    faults: list[str]
    crash_chance: float
    failure_chance: float
    deeds_a_second: float
    fame: int
    """How many of a thousand digs have a public effect."""
    reward_seconds: float
    sleep_seconds: float
    max_rooms: int
    retention_seconds: float

    @classmethod
    def roll(cls, dice):
        share = dice.choice([0.1, 0.4, 0.4, 0.7])
        faults = [fault for fault in (*MISHAPS, *DEPLOYS) if dice.random() < share]
        faults += dice.choice(_THEMES)
        weather = cls(
            storm_seconds=dice.choice([15, 20, 25, 50]),
            processes=dice.choice([1, 1, 2]),
            faults=["crash", *faults, *(fault for fault in RARE_FAULTS if dice.random() < 0.15)],
            crash_chance=dice.choice([0, 0, 0.001, 0.005]),
            failure_chance=dice.choice([0, 0, 0.01, 0.08]),
            deeds_a_second=dice.choice([0.7, 1.5, 2.5]),
            fame=dice.choice([0, 60, 60, 400]),
            reward_seconds=dice.choice([1, 3, 3]),
            sleep_seconds=dice.choice([0, 2, 8, 20, 600]),
            max_rooms=dice.choice([0, 0, 0, 2, 3]),
            retention_seconds=dice.choice([0, 0, 16]),
        )
        if dice.random() < 0.15:  # The promises about time are tested only between faults.
            faults, fame = dice.choice([["resume"], ["resume", "resume", "new_pace"]]), 150
            return replace(weather, faults=faults, crash_chance=0, failure_chance=0, fame=fame)
        return weather

    def options(self, dice):
        return Settings(
            reward_seconds=self.reward_seconds,
            checkpoint_seconds=dice.choice([2, 10, 30]),
            sleep_seconds=self.sleep_seconds,
            run_ahead_seconds=dice.choice([3, 60]),
            lease_seconds=LEASE_SECONDS,
            retention_days=self.retention_seconds / 86_400,
            max_durable_rooms=self.max_rooms,
        )


class Spells:
    """Stretches of time in which a promise about time does not hold."""

    def __init__(self):
        self._spells = []

    def add(self, start, end):
        self._spells.append((start, end))

    def touch(self, start, end):
        return any(since <= end and start <= until for since, until in self._spells)
