from types import SimpleNamespace

import pytest

from relica import LobbyRoom, QueueRoom, RelayRoom, Room
from tests.support.rooms import World


def lobby_world():
    world = World(Room, filter_by=["map"])
    world.define("lobby", LobbyRoom)
    return world


async def test_a_lobby_lists_public_rooms_and_follows_them_to_their_end():
    world = lobby_world()
    player = await world.join(map="a")
    (await world.reserve("create")).room.set_private()
    lobby = await world.join("lobby")
    (await world.join(map="a")).leave()
    await world.advance()
    player.leave()
    await world.advance()

    (_, [listing]), *updates, removal = lobby.messages
    assert (listing["roomId"], listing["metadata"]) == (player.room_id, {"map": "a"})
    assert listing["maxClients"] == float("inf")
    assert [(kind, room["clients"]) for kind, (_, room) in updates] == [("+", 2), ("+", 1)]
    assert removal == ("-", player.room_id)


async def test_a_lobby_shows_each_client_only_what_its_filter_accepts():
    world = lobby_world()
    lobby = await world.join("lobby", filter={"name": "game", "metadata": {"map": "a"}})
    room = world.room(await world.join(map="a"))
    await world.join(map="b")
    room.metadata["map"] = "b"
    room.set_metadata(room.metadata)
    await world.advance()
    lobby.say("filter", {"metadata": {"map": "b"}})
    assert [kind for kind, _ in lobby.messages] == ["rooms", "+", "-", "rooms"]
    assert len(lobby.messages[-1][1]) == 2
    assert (await world.join("lobby", filter=5)).errors[0][0] == 400


async def test_one_rooms_unsendable_metadata_does_not_break_the_lobby(caplog):
    world = lobby_world()
    world.room(await world.join(map="a")).metadata = {"oops": object()}
    await world.join(map="b")
    assert len((await world.join("lobby")).messages[0][1]) == 1
    assert "listing failed" in caplog.text


async def test_a_relay_passes_messages_on_and_shows_who_is_connected():
    world = World(RelayRoom)
    ann = await world.join(name="ann", allowReconnectionTime=1000, maxClients=2)
    bob = await world.join()
    ann.say("move", {"x": 1})
    assert (ann.messages, bob.messages) == ([], [("move", [ann.session_id, {"x": 1}])])
    assert world.room(ann).locked

    ann.drop()
    await world.advance(39)
    away = {"connected": False, "name": "ann", "sessionId": ann.session_id}
    assert bob.state()["players"][ann.session_id] == away
    await world.advance(2)
    assert list(bob.state()["players"]) == [bob.session_id]


async def queue_up(players, **settings):
    world = World(QueueRoom, options={"match_room_name": "match", "max_players": 2, **settings})
    world.define("match", Room)
    return world, [await world.join(**options) for options in players]


def match_of(socket):
    return dict(socket.messages).get("seat", {}).get("roomId")


async def test_a_queue_seats_neighbours_in_rank_together():
    world, sockets = await queue_up([{"rank": rank} for rank in (10, 900, 12, 950, 9000)])
    await world.advance(1)
    matches = [match_of(socket) for socket in sockets]
    assert matches[0] == matches[2] != matches[1] == matches[3] != matches[4] is None

    for socket in (sockets[0], sockets[4]):
        socket.say("confirm")
    assert (sockets[0].close_code, sockets[4].close_code) == (1000, None)
    seat = dict(sockets[0].messages)["seat"]
    playing = await world.enter(SimpleNamespace(room_id=matches[0], session_id=seat["sessionId"]))
    assert len(world.room(playing).clients) == 1


@pytest.mark.parametrize(
    ("ranks", "settings", "cycles"),
    [([10, 1000], {}, 12), ([10], {"allow_incomplete_groups": True}, 16)],
)
async def test_a_long_wait_relaxes_the_rules(ranks, settings, cycles):
    world, sockets = await queue_up([{"rank": rank} for rank in ranks], **settings)
    await world.advance(cycles - 1)
    assert not any(map(match_of, sockets))
    await world.advance(1)
    assert all(map(match_of, sockets))


async def test_a_team_is_not_split_and_the_waiting_hear_their_groups_size():
    players = [{"teamId": team, "max_players": 1} for team in "abcab"]
    world, sockets = await queue_up(players, max_players=4, max_team_size=2)
    await world.advance(1)
    assert [bool(match_of(socket)) for socket in sockets] == [True, True, False, True, True]
    await world.join()
    await world.advance(1)
    assert sockets[2].messages == [("clients", 1), ("clients", 2)]


async def test_a_group_whose_match_cannot_be_made_is_told(caplog):
    world, sockets = await queue_up([{}, {}], match_room_name="misspelt")
    await world.advance(1)
    assert [socket.close_code for socket in sockets] == [1011, 1011]
    assert "'misspelt' is not defined" in caplog.text
