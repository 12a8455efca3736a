"""How a message names a line of a game's source."""

from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    """A line of a file."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{shown_path(Path(self.file))}:{self.line}"


def shown_path(path: Path) -> Path:
    """Relative to the current directory, if it is under it."""
    here = Path.cwd()
    return path.relative_to(here) if path.is_relative_to(here) else path
