import pytest

from relica import Server
from relica.testing import ServerError, boot
from tests.hosted.game import TallyRoom, server
from tests.support.hosted import Visitor
from tests.support.inside import room_count


async def holders(visitor):
    return {person["name"]: person["slot"] for person in (await visitor.lobby())["people"]}


async def test_the_lobby_lists_every_slot_and_the_host_has_the_first(host, visit):
    bo = await visit("Bo")
    welcome = {"you": 2, "setup": {"size": 3}, "slots": {"a": "A", "b": "B", "c": "C"}, "speed": 1}
    assert bo.heard("welcome") == [welcome]
    assert await holders(bo) == {"Ada": "a", "Bo": None}


@pytest.mark.parametrize("setup", [{"size": 9}, {"size": "2"}, {"sise": 2}])
async def test_a_bad_setup_is_refused_by_name_and_leaves_no_room(booted, setup):
    with pytest.raises(ServerError, match=r"invalid: .*si[sz]e") as caught:
        await (await Visitor.arrive(booted)).host("tally", setup)
    assert caught.value.code == 400
    await booted.advance(0)
    assert room_count(booted.server) == 0


async def test_people_claim_move_and_give_up(host, visit):
    bo = await visit("Bo")
    assert await bo.refusal("claim", "a") == "taken"
    assert await bo.refusal("claim", "z") == "no_such_slot"
    await bo.ask("claim", "b")
    await bo.ask("claim", "c")
    assert await holders(host) == {"Ada": "a", "Bo": "c"}
    await bo.ask("release")
    assert await holders(host) == {"Ada": "a", "Bo": None}


async def test_a_swap_needs_both_and_makes_them_unready(host, visit):
    bo = await visit("Bo")
    assert await bo.refusal("swap", "a") == "no_slot"
    await bo.ask("claim", "b")
    await bo.ask("ready")
    assert await bo.refusal("swap", "c") == "no_one_to_swap_with"
    await bo.ask("swap", "a")
    assert await holders(host) == {"Ada": "a", "Bo": "b"}
    await host.ask("swap", "b")
    assert await holders(bo) == {"Ada": "b", "Bo": "a"}
    assert not (await bo.me())["ready"]


async def test_an_offer_lapses_when_its_slot_changes_hands(host, visit):
    bo, cy = await visit("Bo"), await visit("Cy")
    await bo.ask("claim", "b")
    await host.ask("swap", "b")
    await bo.ask("release")
    await cy.ask("claim", "b")
    await cy.ask("swap", "a")
    assert await holders(cy) == {"Ada": "a", "Bo": None, "Cy": "b"}


async def test_only_the_host_starts_and_only_when_every_player_is_ready(booted, host, visit):
    bo, watcher = await visit("Bo"), await visit()
    await bo.ask("claim", "b")
    assert await bo.refusal("add", 1) == "not_playing"
    assert await host.refusal("start") == "not_ready"
    await bo.ask("ready")
    assert await bo.refusal("start") == "not_host"
    await host.ask("release")
    assert await host.refusal("start") == "no_slot"
    await host.ask("claim", "c")
    await host.ask("start")
    await booted.advance(0.1)

    assert (await watcher.lobby())["phase"] == "playing"
    assert watcher.view == {"a": (0, "npc"), "b": (0, "person"), "c": (0, "host")}
    for message in [("start",), ("release",), ("claim", "a"), ("swap", "b"), ("ready", False)]:
        assert await host.refusal(*message) == "started"


async def test_a_slot_outlasts_a_reload_but_not_ten_seconds(booted, host, visit):
    bo = await visit("Bo")
    await bo.ask("claim", "b")
    await bo.ask("ready")
    await bo.room.drop()
    await booted.advance(9)
    assert await host.refusal("start") == "not_ready"
    await bo.enter(host.room.room_id)
    await booted.advance(9)
    assert await holders(host) == {"Ada": "a", "Bo": "b"}

    await bo.room.drop()
    await booted.advance(10.1)
    assert await holders(host) == {"Ada": "a"}


async def hosts(visitor):
    return [person["name"] for person in (await visitor.lobby())["people"] if person["host"]]


async def test_an_invitation_and_its_hosts_slot_wait_ten_minutes(booted, host, visit):
    await host.room.drop()
    await booted.advance(590)
    bo = await visit("Bo")
    assert (await holders(bo), await hosts(bo)) == ({"Ada": "a", "Bo": None}, ["Bo"])
    await booted.advance(11)
    assert await holders(bo) == {"Ada": None, "Bo": None}

    await host.enter(bo.room.room_id)
    await host.ask("claim", "b")
    assert await bo.refusal("start") == "not_host"
    await host.ask("start")


@pytest.mark.parametrize(("way", "seconds"), [("drop", 600), ("leave", 60)])
async def test_an_empty_lobby_ends_sooner_if_its_host_chose_to_go(booted, host, way, seconds):
    await getattr(host.room, way)()
    await booted.advance(seconds - 1)
    assert room_count(booted.server) == 1
    await booted.advance(2)
    assert room_count(booted.server) == 0


async def test_a_stand_in_starts_and_the_absent_host_finds_their_slot_kept(booted, host, visit):
    await visit("Cy")
    bo = await visit("Bo")
    await bo.ask("claim", "b")
    await host.room.drop()
    await booted.advance(9)
    assert await bo.refusal("start") == "not_host"
    await booted.advance(2)
    await bo.ask("start")
    await booted.advance(0.1)
    await bo.room.ping()
    assert bo.view == {"a": (0, "npc"), "b": (0, "host"), "c": (0, "npc")}

    await host.enter(bo.room.room_id)
    await booted.advance(0.2)
    assert (await hosts(host), host.view["a"]) == (["Bo"], (0, "person"))


async def test_a_host_who_leaves_hands_over_at_once_and_so_does_the_stand_in(booted, host, visit):
    bo, cy = await visit("Bo"), await visit("Cy")
    await host.room.leave()
    await cy.ask("claim", "a")
    assert await hosts(cy) == ["Bo"]
    await bo.room.drop()
    await booted.advance(0)
    await cy.ask("start")


async def test_a_room_can_keep_the_start_for_its_own_host(booted, visit, monkeypatch):
    monkeypatch.setattr(server.definitions["tally"].room_class, "stand_in_hosts", False)
    ada = await (await Visitor.arrive(booted, "Ada")).host("tally")
    bo = await (await Visitor.arrive(booted, "Bo")).enter(ada.room.room_id)
    await ada.room.leave()
    await booted.advance(20)
    assert await hosts(bo) == ["Ada"]


async def test_only_someone_with_no_name_chooses_one(host, visit):
    guest = await visit()
    assert await host.refusal("rename", "Eve") == "named"
    assert await guest.refusal("rename", " \u202e ") == "invalid"
    for typed, shown in (
        (" Bo\u202e  Peep", "Bo Peep"),
        ("Bo Peep", "Bo Peep"),
        ("Ada", "Ada (2)"),
    ):
        await guest.ask("rename", typed)
        assert (await guest.me())["name"] == shown


async def test_the_room_cap_is_a_setting_with_a_clear_refusal():
    async with boot(server, frozen=True, max_rooms=1) as booted:
        host = await (await Visitor.arrive(booted)).host("tally")
        with pytest.raises(ServerError, match="no space for another room") as caught:
            await host.client.create("tally")
    assert caught.value.code == 503


async def test_a_static_on_auth_is_asked_before_a_room_is_made():
    class Closed(TallyRoom):
        @staticmethod
        def on_auth(token, options, context):
            return False

    closed = Server()
    closed.define("tally", Closed)
    async with boot(closed, frozen=True) as booted:
        with pytest.raises(ServerError) as caught:
            await (await Visitor.arrive(booted)).host("tally")
        assert (caught.value.code, room_count(closed)) == (525, 0)
