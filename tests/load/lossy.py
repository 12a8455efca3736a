"""The hunt on a server with a fault: its keyframes are right, but its other frames lose rows."""

from relica._core.delta import DeltaEncoder
from relica.games.bundled import bundled_server
from relica.rooms import showing


class LossyEncoder:
    def __init__(self):
        self._encoder = DeltaEncoder()
        self.keyframe = self._encoder.keyframe

    def encode(self, view):
        rows, removed = self._encoder.encode(view)
        return [row for row in rows if row[0] != 0], removed


showing.DeltaEncoder = LossyEncoder
server = bundled_server(None)
