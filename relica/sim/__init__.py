"""What a deterministic simulation is made of. Pure Python, so it also runs under Pyodide."""

from relica.sim import delta, exact, rng
from relica.sim.migration import Migrator, SnapshotError
from relica.sim.simulation import (
    FOREVER,
    TICK_MS,
    TICKS_PER_SECOND,
    Command,
    Event,
    Refused,
    Sample,
    Simulation,
    View,
    event_id,
)
from relica.sim.typed import TypedSimulation

__all__ = [
    "FOREVER",
    "TICKS_PER_SECOND",
    "TICK_MS",
    "Command",
    "Event",
    "Migrator",
    "Refused",
    "Sample",
    "Simulation",
    "SnapshotError",
    "TypedSimulation",
    "View",
    "delta",
    "event_id",
    "exact",
    "rng",
]
