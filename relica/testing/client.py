"""What `Client` is in the Colyseus SDKs: accounts, HTTP calls and matchmaking."""

import asyncio
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import quote

import aiohttp
import msgspec

from relica.testing.joined import JoinedRoom, ServerError

Options = Mapping[str, Any] | None


def open_session() -> aiohttp.ClientSession:
    """Many clients can share one, as it holds no cookies and any number of sockets."""
    connector = aiohttp.TCPConnector(limit=0)
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())


class GameClient:
    """One player. Every refusal by the server raises `ServerError`."""

    def __init__(
        self, url: str, *, token: str | None = None, session: aiohttp.ClientSession | None = None
    ) -> None:
        self.url = url.rstrip("/")
        self.token = token
        self.headers: dict[str, str] = {}
        """Sent with every request and socket."""
        self.rooms: set[JoinedRoom] = set()
        """The rooms to which this client is connected."""
        self._owns_session = session is None
        self._session = session or open_session()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Drop every room's socket."""
        await asyncio.gather(*(room.drop() for room in self.rooms))
        if self._owns_session:
            await self._session.close()

    # HTTP.

    async def http(self, method: str, path: str, body: object = None) -> Any:
        """Send `body` as JSON, with the token. Returns the reply's JSON, or else its text."""
        headers = {"Content-Type": "application/json", **self.headers}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        data = None if body is None else msgspec.json.encode(body)
        async with self._session.request(
            method, self.url + path, data=data, headers=headers
        ) as response:
            text = await response.text()
        reply = msgspec.json.decode(text) if response.content_type == "application/json" else text
        if response.ok:
            return reply
        told = reply if isinstance(reply, dict) else {}
        raise ServerError(response.status, told.get("error", text), told.get("reason"))

    async def get(self, path: str) -> Any:
        return await self.http("GET", path)

    async def post(self, path: str, body: object = None) -> Any:
        return await self.http("POST", path, body)

    # Accounts. Each keeps the token and returns the user.

    async def sign_in_anonymously(self, options: Options = None) -> Any:
        """Become a guest. Like `register` and `sign_in`, it keeps `token` and returns the user."""
        return await self._authenticate("anonymous", options=options)

    async def register(self, email: str, password: str, options: Options = None) -> Any:
        return await self._authenticate("register", email=email, password=password, options=options)

    async def sign_in(self, email: str, password: str) -> Any:
        return await self._authenticate("login", email=email, password=password)

    async def _authenticate(self, route: str, **body: object) -> Any:
        reply = await self.post(f"/auth/{route}", body)
        self.token = reply["token"]
        return reply["user"]

    # Matchmaking.

    async def join_or_create(self, name: str, options: Options = None) -> JoinedRoom:
        """Like the other ways to join, it returns once the room's state has arrived."""
        return await self.take_seat(await self._matchmake("joinOrCreate", name, options))

    async def create(self, name: str, options: Options = None) -> JoinedRoom:
        return await self.take_seat(await self._matchmake("create", name, options))

    async def join(self, name: str, options: Options = None) -> JoinedRoom:
        return await self.take_seat(await self._matchmake("join", name, options))

    async def join_by_id(self, room_id: str, options: Options = None) -> JoinedRoom:
        return await self.take_seat(await self._matchmake("joinById", room_id, options))

    async def reconnect(self, reconnection_token: str) -> JoinedRoom:
        """Take back the seat of a room's `reconnection_token`."""
        room_id, _, token = reconnection_token.partition(":")
        proof = {"reconnectionToken": token}
        return await self.take_seat(await self._matchmake("reconnect", room_id, proof) | proof)

    async def take_seat(self, reservation: Mapping[str, Any]) -> JoinedRoom:
        """The SDKs' `consumeSeatReservation`. It returns once the room's state has arrived."""
        query = {
            "sessionId": reservation["sessionId"],
            "reconnectionToken": reservation.get("reconnectionToken"),
            "_authToken": self.token,
        }
        socket = await self._session.ws_connect(
            f"{self.url}/{reservation['processId']}/{quote(reservation['roomId'], safe='')}",
            params={name: value for name, value in query.items() if value},
            headers=self.headers,
            compress=15,
            max_msg_size=0,
        )
        room = JoinedRoom(socket, reservation, self.rooms)
        await room.until_joined()
        return room

    async def _matchmake(self, method: str, target: str, options: Options) -> Any:
        reply = await self.post(f"/matchmake/{method}/{quote(target, safe='')}", options or {})
        if "error" in reply:  # Its code is no HTTP status.
            raise ServerError(reply["code"], reply["error"], reply["reason"])
        return reply
