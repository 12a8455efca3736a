"""The states that a room in memory can be in."""

from enum import Enum, IntEnum, auto


class Phase(IntEnum):
    """What a room in memory is doing."""

    PLAYING = 0
    CONFIRMING = auto()  # Stands still, unseen, until its commands are committed.
    PAUSED = auto()
    CLOSING = auto()  # Its last commit in this process is under way.
    GONE = auto()


NEXT_PHASES = {
    Phase.PLAYING: (Phase.CONFIRMING, Phase.PAUSED, Phase.CLOSING, Phase.GONE),
    Phase.CONFIRMING: (Phase.PLAYING, Phase.PAUSED, Phase.GONE),
    Phase.PAUSED: (Phase.CONFIRMING, Phase.CLOSING, Phase.GONE),
    Phase.CLOSING: (Phase.PLAYING, Phase.PAUSED, Phase.GONE),
    Phase.GONE: (),
}


class Ending(Enum):
    """Why a room left this process's memory."""

    FINISHED = auto()
    MOVED = auto()  # To sleep, or to another process.


class Urgency(IntEnum):
    """How soon a room wants its next commit."""

    NONE = 0
    ROUTINE = auto()
    SOON = auto()
    NOW = auto()  # A player is waiting.
