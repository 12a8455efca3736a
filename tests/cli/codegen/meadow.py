"""A room type whose state needs 0.18."""

from typing import Annotated

from relica import Room, Server
from relica.schema import Quantized, Schema, Streamed, bigint64


class Bee(Schema):
    heading: Annotated[float, Quantized(0, 360, 8, wrap=True)]
    height: Annotated[float, Quantized(-1e-5, 10)]


class Meadow(Schema):
    seed: bigint64
    flowers: set[str]
    swarm: Annotated[set[Bee], Streamed()]


class MeadowRoom(Room):
    state: Meadow

    def on_create(self, options):
        self.state = Meadow(seed=2**62 + 1, flowers={"poppy"}, swarm={Bee(heading=450, height=12)})


server = Server()
server.define("meadow", MeadowRoom)
