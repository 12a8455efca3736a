"""The hunt on a server with a fault: its keyframes are right, but its other frames lose rows."""

from relica._core.delta import DeltaEncoder
from relica.durable.serving import feed
from relica.games.bundled import bundled_server


class LossyEncoder:
    def __init__(self):
        self._encoder = DeltaEncoder()
        self.keyframe = self._encoder.keyframe

    def encode(self, view):
        rows, removed = self._encoder.encode(view)
        return [row for row in rows if row[0] != 0], removed


feed.DeltaEncoder = LossyEncoder
server = bundled_server(None)
