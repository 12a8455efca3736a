"""People in a hosted room, as a test drives them."""

import pytest

from relica.sim.delta import DeltaDecoder
from relica.testing import ServerError


class Visitor:
    """One browser: an account, and its newest socket."""

    def __init__(self, client, account):
        self.client, self.account = client, account

    @classmethod
    async def arrive(cls, booted, name=None):
        client = booted.client()
        return cls(client, (await client.sign_in_anonymously({"name": name}))["id"])

    async def host(self, room_type, setup=None):
        self.room = await self.client.create(room_type, setup)
        return await self._show_ticket()

    async def enter(self, room_id):
        self.room = await self.client.join_by_id(room_id)
        return await self._show_ticket()

    async def ticket(self, room_id):
        return (await self.client.post("/auth/ticket", {"roomId": room_id}))["ticket"]

    async def ask(self, *message):
        await self.room.request(*message)

    async def refusal(self, *message):
        with pytest.raises(ServerError) as caught:
            await self.room.request(*message)
        return caught.value.reason

    def heard(self, wanted):
        return [payload for name, payload in self.room.messages if name == wanted]

    async def lobby(self):
        await self.room.ping()
        return self.heard("lobby")[-1]

    async def me(self):
        you = self.heard("welcome")[0]["you"]
        return next(person for person in (await self.lobby())["people"] if person["id"] == you)

    @property
    def view(self):
        decoder = DeltaDecoder()
        for frame in self.heard("frame"):
            decoder.apply(frame)
        return decoder.view

    async def _show_ticket(self):
        await self.ask("ticket", await self.ticket(self.room.room_id))
        return self
