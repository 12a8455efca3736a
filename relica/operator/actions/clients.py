"""Kicking a client and closing a plain room, which also work while the database is down."""

from typing import Annotated

from msgspec import Meta

from relica.operator.actions.action import About, Action, Attempt, Tools
from relica.operator.answers import Key
from relica.sim import Refused
from relica.wording import counted


class Kick(Action):
    """Ends one seat, as `client.leave()` does. The client may join again."""

    kind = "kick"
    needs_database = False
    room: Key
    session: Key

    async def about(self, tools: Tools) -> About:
        assert tools.kicker
        if (account := await tools.kicker.account_in(self.room, self.session)) is None:
            raise Refused("not_found", "that client has left already")
        return About(f"Kick client {self.session} from room {self.room}", self.room, account)

    async def carry_out(self, tools: Tools, attempt: Attempt) -> str:
        assert tools.kicker
        was_there = await tools.kicker.kick(self.room, self.session)
        return "The client was disconnected." if was_there else "The client is no longer there."


class Close(Action):
    """Ends a plain room, as `room.disconnect()` does."""

    kind = "close"
    needs_database = False
    room: Key
    created_ms: Annotated[int, Meta(ge=0, le=2**53)]
    """A game may give a later room the same id."""

    async def about(self, tools: Tools) -> About:
        return About(f"Close room {self.room}", self.room)

    async def carry_out(self, tools: Tools, attempt: Attempt) -> str:
        assert tools.kicker
        if (seats := await tools.kicker.close(self.room, self.created_ms)) is None:
            return "No such plain room is open any more."
        return f"The room was closed, with {counted(seats, 'client')}."
