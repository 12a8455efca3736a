"""Why a command, or a request for a room, came to nothing."""

from relica.sim import Refused
from relica.store.processes import Process


class Conflict(Exception):
    """The player or the room changed under a command. Nothing happened; plan it again."""


class CommandFailed(Exception):
    """The game's code raised on a command, which therefore did not happen."""

    @classmethod
    def by(cls, cause: Exception) -> "CommandFailed":
        error = cls("the game failed on this command")
        error.__cause__ = cause
        return error


class OwnedElsewhere(Exception):
    """Another live process is playing the room."""

    def __init__(self, process: Process, *, has_committed: bool = True) -> None:
        super().__init__("another server process has this room; try again in a moment")
        self.process = process
        self.has_committed = has_committed
        """Lately, as an awake room does. If not, its last commit may be a whole sleep old."""


def refuse_as_paused() -> Refused:
    return Refused("room_paused", "this room is paused by a fault in the game; nothing is lost")
