import msgspec
import pytest

from relica import LobbyRoom, Refused, Room, Server, StoreUnavailable, message
from relica.errors import SetupError
from relica.rooms.payloads import checked
from relica.rooms.transport import Context
from relica.testing import ServerError, boot
from tests.support.rooms import World

ERRORS = {
    "bug": KeyError("a private detail"),
    "outage": StoreUnavailable("a private detail"),
    "refusal": Refused("barred", "you are barred"),
}


class Waypoint(msgspec.Struct):
    x: float | None = None
    onward: "list[Waypoint]" = []


class Field(Room):
    metadata = {"tags": []}  # noqa: RUF012

    def fail_in(self, hook, options):
        if hook in options:
            raise ERRORS[options[hook]]

    def on_create(self, options):
        self.fail_in("on_create", options)

    def on_auth(self, client, options):
        self.fail_in("on_auth", options)
        return True

    def on_join(self, client, options):
        self.fail_in("on_join", options)

    @message("walk")
    def walk(self, client, to: Waypoint):
        return to.x

    @message("travel")
    def travel(self, client, to: str):
        self.metadata["map"] = to

    @message("tag")
    def tag(self, client, tag: str):
        self.metadata["tags"].append(tag)


@pytest.fixture
async def client():
    server = Server()
    server.define("field", Field, filter_by=["map"])
    server.define("lobby", LobbyRoom)
    async with boot(server) as booted:
        yield booted.client()


@pytest.mark.parametrize("hook", ["on_create", "on_auth", "on_join"])
async def test_a_joining_client_reads_a_refusal_but_no_other_error(client, caplog, hook):
    with pytest.raises(ServerError, match="you are barred"):
        await client.create("field", {hook: "refusal"})
    for fault, told in (("bug", "the server failed"), ("outage", "unavailable")):
        with pytest.raises(ServerError, match=told) as caught:
            await client.create("field", {hook: fault})
        assert "private" not in str(caught.value)
    assert "a private detail" in caplog.text


@pytest.mark.parametrize("number", ["nan", "inf", "-inf"])
async def test_a_float_is_finite_at_any_depth(client, number):
    room = await client.create("field")
    for payload in ({"x": float(number)}, {"onward": [{"x": float(number)}]}):
        with pytest.raises(ServerError, match="finite"):
            await room.request("walk", payload)
        with pytest.raises(Refused, match="finite"):
            checked(payload, Waypoint, "command")
    assert await room.request("walk", {"x": 1e300}) == 1e300


@pytest.mark.parametrize("name", ["password", "roomPassword", "pass_code", "SECRET"])
def test_a_password_is_no_filter(name):
    with pytest.raises(SetupError, match="on_auth"):
        Server().define("field", Field, filter_by=["map", name])


async def test_an_edit_of_metadata_steers_joins(client):
    room = await client.create("field", {"map": "pit"})
    await room.request("travel", "hill")
    assert (await client.join("field", {"map": "hill"})).room_id == room.room_id
    with pytest.raises(ServerError):
        await client.join("field", {"map": "pit"})


async def test_metadata_is_followed_through_references_that_were_kept():
    world = World(Field, filter_by=["map", "route"])
    room = world.room(await world.join(map="pit"))
    kept, route = room.metadata, room.metadata.setdefault("route", [])
    room.metadata = kept
    for edit, wanted in (
        (lambda: kept.update(map="hill"), {"map": "hill"}),
        (lambda: route.extend({"to": to} for to in "a"), {"route": [{"to": "a"}]}),
        (lambda: route[0].pop("to"), {"route": [{}]}),
    ):
        await world.advance(0)
        edit()
        await world.advance(0)
        assert (await world.matchmake("join", "game", wanted, Context())).room is room


async def test_a_nested_edit_of_metadata_reaches_lobbies_and_no_other_room(client):
    tagged, other = await client.create("field"), await client.create("field")
    lobby = await client.join_or_create("lobby")
    await tagged.request("tag", "busy")
    room_id, listing = await lobby.wait_for("+")
    assert (room_id, listing["metadata"]) == (tagged.room_id, {"tags": ["busy"]})
    await other.request("tag", "quiet")
    assert (await lobby.wait_for("+"))[1]["metadata"] == {"tags": ["quiet"]}
