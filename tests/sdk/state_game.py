"""The rooms of state_peer.js. Keep the two alike."""

import math
from typing import Annotated

from relica import Room, Server, message
from relica.schema import Quantized, Schema, Streamed


class Card(Schema):
    rank: float


class Table(Schema):
    round: float
    cards: list[Card]
    seats: dict[str, Card]


class Recent(Schema):
    round: float
    angle: Annotated[float, Quantized(0, math.tau, 8, wrap=True)]
    tags: set[str]
    sparks: Annotated[set[Card], Streamed(2)]


class Cards(Room):
    def on_create(self, options):
        cards = [Card(rank=number * 7 % 36) for number in range(36)]
        self.state = Table(cards=cards, seats={"a": Card(rank=100), "b": Card(rank=101)})

    @message("sort")
    def sort(self, client):
        self.state.cards.sort(key=lambda card: card.rank)
        self.state.round += 1

    async def on_drop(self, client, code):
        del self.state.seats["a"]
        self.state.seats["c"] = Card(rank=102)
        self.state.round += 1
        await self.allow_reconnection(client, 20)


class Sparks(Room):
    def on_create(self, options):
        self.state = Recent(tags={"old"})

    @message("play")
    def play(self, client):
        self.state.angle = -1
        self.state.tags.remove("old")
        self.state.tags.add("new")
        self.state.sparks.update(Card(rank=rank) for rank in range(5))


server = Server()
server.define("cards", Cards)
server.define("sparks", Sparks)
