"""A room that passes each client's messages on to the others."""

from typing import Annotated, Any

import msgspec

from relica.protocol.frames import MessageType
from relica.rooms.client import Client
from relica.rooms.messages import message, read_options
from relica.rooms.room import Room
from relica.schema import Schema

_MAX_RECONNECTION_SECONDS = 40


class RelayPlayer(Schema):
    """What the others see of a client."""

    connected: bool = True
    name: str = ""
    sessionId: str = ""  # Clients read it under this name.


class RelayState(Schema):
    """A relay room's clients by session id."""

    players: dict[str, RelayPlayer]


class RelayOptions(msgspec.Struct, rename="camel"):
    """What the client that creates a relay room may choose."""

    max_clients: Annotated[int, msgspec.Meta(ge=0)] | None = None
    allow_reconnection_time: Annotated[float, msgspec.Meta(ge=0)] | None = None
    metadata: Any = None


class RelayRoom(Room):
    """Others receive a message under its own type, as `[senderId, payload]`.

    The state is `players`, a map of `{connected, name, sessionId}`, where `name` is a join option.
    Its creator, or `define`, may set `maxClients`, `metadata` and `allowReconnectionTime`, which
    is at most 40 seconds.
    """

    state: RelayState
    allow_reconnection_time: float = 0

    def on_create(self, options: Any) -> Any:
        chosen = read_options(options, RelayOptions)
        self.state = RelayState(players={})
        self.max_clients = chosen.max_clients or self.max_clients
        self.metadata = chosen.metadata or self.metadata
        if seconds := chosen.allow_reconnection_time:
            self.allow_reconnection_time = min(seconds, _MAX_RECONNECTION_SECONDS)

    def on_join(self, client: Client, options: Any) -> Any:
        player = RelayPlayer()
        player.sessionId = client.session_id
        player.name = str(options.get("name") or "")
        self.state.players[client.session_id] = player

    def on_drop(self, client: Client, code: int) -> Any:
        if self.allow_reconnection_time:
            self.state.players[client.session_id].connected = False
            self.allow_reconnection(client, self.allow_reconnection_time)

    def on_reconnect(self, client: Client) -> Any:
        self.state.players[client.session_id].connected = True

    def on_leave(self, client: Client, code: int) -> Any:
        self.state.players.pop(client.session_id, None)

    @message("*")
    def _relay(self, client: Client, message_type: MessageType, payload: Any) -> None:
        self.broadcast(message_type, [client.session_id, payload], exclude=client)
