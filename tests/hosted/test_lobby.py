import pytest

from relica.testing import ServerError, boot
from tests.hosted.game import server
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


async def test_the_host_is_still_the_host_after_a_long_absence(booted, host, visit):
    bo = await visit("Bo")
    await host.room.drop()
    await booted.advance(120)
    await host.enter(bo.room.room_id)
    await host.ask("claim", "b")
    await host.ask("start")
    assert (await bo.lobby())["phase"] == "playing"


async def test_the_room_cap_is_a_setting_with_a_clear_refusal():
    async with boot(server, frozen=True, max_rooms=1) as booted:
        host = await (await Visitor.arrive(booted)).host("tally")
        with pytest.raises(ServerError, match="no space for another room") as caught:
            await host.client.create("tally")
    assert caught.value.code == 503
