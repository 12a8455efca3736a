"""What one run is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from relica.settings import Settings

Figures = dict[str, Any]

MOST_ROOMS_BY_PROTOCOL = 100


class LoadFailed(Exception):
    """The run could not be made, or its figures would mislead."""


@dataclass(frozen=True)
class Plan:
    """A run's flags."""

    rooms: int = MOST_ROOMS_BY_PROTOCOL
    seconds: float = 30
    warm_up: float | None = None
    game: str = "hunt"
    fill: str | None = None
    watchers: int | None = None
    crowd: int = 1
    rate: float = 50
    joins: int = 1000
    graceful: bool = False
    audit: bool = False
    db: str | None = None
    keep: Path | None = None
    url: str | None = None
    settings: Mapping[str, str] = field(default_factory=dict)

    def setting(self, name: str) -> float:
        return float(self.settings.get(name, getattr(Settings(), name)))
