"""Lockstep rooms are placed as plain ones are."""

from relica.lockstep.room import LockstepRoom
from relica.matches.kind import MatchKind
from relica.store.recordings import Recordings


class LockstepKind(MatchKind[Recordings]):
    """Gives lockstep rooms somewhere to store their matches."""

    base_class = LockstepRoom
