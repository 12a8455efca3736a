"""Chat rooms: who is present and the last lines are state, and any Colyseus client can join."""

from typing import Annotated, Any

from msgspec import Meta

from relica import Client, Room, Server, message
from relica.schema import Schema

KEPT_LINES = 50


class Line(Schema):
    """One thing that somebody said."""

    author: str = ""
    text: str = ""


class ChatState(Schema):
    """What every client sees: who is here, and the latest lines."""

    names: dict[str, str]
    lines: list[Line]


class Chat(Room):
    """A room in which people talk."""

    max_clients = 100
    state: ChatState

    def on_create(self, options: Any) -> None:
        self.state = ChatState()

    def on_join(self, client: Client, options: Any) -> None:
        self.state.names[client.session_id] = str(options.get("name", "Guest"))[:24]

    async def on_drop(self, client: Client, code: int) -> None:
        await self.allow_reconnection(client, 20)

    def on_leave(self, client: Client, code: int) -> None:
        del self.state.names[client.session_id]

    @message("say")
    def say(self, client: Client, text: Annotated[str, Meta(min_length=1, max_length=500)]) -> None:
        self.state.lines.append(Line(author=self.state.names[client.session_id], text=text))
        del self.state.lines[:-KEPT_LINES]


server = Server()
server.define("chat", Chat, filter_by=["topic"])
