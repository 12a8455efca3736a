import pytest

from relica import Server
from relica.games.naval.room import add_naval
from relica.games.naval.samples import mixed_fleets
from relica.testing import ServerError, boot
from tests.support.hosted import Visitor

NPC = 10


@pytest.fixture
async def booted():
    server = Server()
    add_naval(server)
    async with boot(server, frozen=True) as running:
        yield running


@pytest.mark.parametrize(
    ("ships", "cause"),
    [
        (mixed_fleets(17)["ships"], "at most 16 ships"),
        ([{"class": "brig", "side": 0}] * 2, "two sides"),
        ([{"class": "yacht", "side": 0}], "one of sloop"),
        ([{"class": "brig", "side": 4}], "from 0 to 3"),
        ([{"class": "brig"}], "side"),
    ],
)
async def test_a_battle_that_cannot_be_fought_is_refused(booted, ships, cause):
    with pytest.raises(ServerError, match=cause):
        await (await Visitor.arrive(booted)).host("naval", {"ships": ships})


async def test_whichever_ship_the_host_takes_is_the_flagship(booted):
    host = await (await Visitor.arrive(booted)).host("naval", mixed_fleets(4))
    guest = await (await Visitor.arrive(booted)).enter(host.room.room_id)
    await host.ask("claim", "3")
    await guest.ask("claim", "0")
    await guest.ask("ready")
    await host.ask("start")
    assert await guest.refusal("signal", "follow") == "not_flagship"
    await host.ask("signal", "follow")
    await booted.advance(0.1)
    assert guest.view["sea"][1:] == (3, "follow")
    assert [guest.view[ship][NPC] for ship in range(4)] == [False, True, True, False]


async def test_a_player_whose_ship_strikes_watches_to_the_end(booted):
    ships = [{"class": "sloop", "side": 0}, *[{"class": "liner", "side": n} for n in (1, 2)]]
    host = await (await Visitor.arrive(booted)).host("naval", {"ships": ships})
    await host.ask("start")
    (room,) = booted.server.matchmaker.query("naval")
    sloop, liner, _ = room._match.simulation.ships
    sloop.hull, sloop.x, sloop.y = 1, liner.x, liner.y + 90_000
    await booted.advance(2)
    assert (await host.me())["out"]
    assert await host.refusal("helm", 1) == "watching"
    while (await host.lobby())["phase"] == "playing":
        await booted.advance(10)
    assert (await host.lobby())["outcome"]["winner"] != 0


async def test_a_full_battle_sends_each_person_under_3_kb_a_second(booted):
    host = await (await Visitor.arrive(booted)).host("naval", mixed_fleets())
    await host.ask("start")
    await booted.advance(20)
    before = host.room.bytes_received
    await booted.advance(20)
    assert any(event[0] == "hit" for events in host.heard("events") for event in events)
    assert (host.room.bytes_received - before) / 20 < 2_950  # Headers add 4 bytes a message.
