import asyncio
import json
from contextlib import nullcontext
from functools import partial

import pytest

from relica.cli.servers import load_server
from relica.errors import SetupError
from relica.testing.cost import people as crowds
from relica.testing.cost.measuring import Trial, measure
from relica.testing.cost.people import People
from tests.simulator.virtual import VirtualLoop
from tests.support.command import run_relica

GAME = "tests.hosted.game:server"


@pytest.fixture
def cost(tmp_path):
    def run(*arguments):
        done = run_relica("cost", *arguments, "--seconds", "1", cwd=tmp_path)
        assert not list(tmp_path.iterdir()), "it has a database of its own"
        return done

    return run


def test_a_plain_room_is_filled_and_its_bytes_are_counted_as_framed(cost):
    found = json.loads(cost("metronome", GAME, "--rooms", "2", "--json").stdout)
    assert (found["rooms"], found["people_per_room"], found["bytes_per_message"]) == (2, 3, 100)
    assert 0 < found["bytes_per_person_second"] <= 2200  # A busy machine skips beats.
    assert found["rooms_per_core"] == pytest.approx(100 / found["core_percent"], rel=0.05, abs=1)


@pytest.mark.parametrize(
    ("room_type", "people", "seconds"), [("naval", 16, 0.2), ("hunt", 4, 0.2), ("lanes", 2, 1)]
)
def test_a_bundled_room_is_measured_full(monkeypatch, tmp_path, room_type, people, seconds):
    monkeypatch.setattr(crowds, "_MOST_MISSED", 1)  # A busy machine would make them fall behind.
    monkeypatch.chdir(tmp_path)
    found = measure(partial(load_server, None), Trial(room_type, seconds, 1, None))

    assert (found.rooms, found.people_per_room) == (1, people)
    assert found.core_percent > 0
    assert found.bytes_per_person_second > 0 or seconds < 1
    assert not list(tmp_path.iterdir())


def test_a_hosted_room_needs_no_hook_even_with_outside_tickets(cost):
    assert cost("members", GAME, "--people", "3").stdout.startswith("1 x members with 3 people")


@pytest.mark.parametrize(
    ("room_type", "cause"),
    [("bouncer", "1 of 1 people|nobody"), ("shut", "members only"), ("chess", "has bouncer, ")],
)
def test_a_room_that_is_not_full_gives_a_cause_and_no_figure(cost, room_type, cause):
    done = cost(room_type, GAME)
    assert (done.returncode, done.stdout) == (1, "")
    assert any(words in done.stderr for words in cause.split("|"))


@pytest.mark.parametrize(("action_seconds", "begun"), [(0.5, 100), (2, 50), (1000, 1)])
def test_people_keep_their_pace_or_there_is_no_figure(action_seconds, begun):
    async def rehearse():
        async def act():
            actions.append(None)
            await asyncio.sleep(action_seconds)

        people, actions = People("", "", None, "chat", None), []
        people.every(1, act)
        outcome = nullcontext() if begun == 100 else pytest.raises(SetupError, match="fell behind")
        with outcome, people.keeping_pace():
            await asyncio.sleep(100)
        await people.disperse()
        assert len(actions) == begun

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        runner.run(rehearse())
