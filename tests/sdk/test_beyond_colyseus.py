import pytest

from tests.support.sdk import GENERATIONS, SDK_DIRECTORY, run_scenario
from tests.support.server import ServerProcess

SCRIPT = SDK_DIRECTORY / "beyond.js"
ALL = {"generations": GENERATIONS}


@pytest.mark.parametrize("generation", GENERATIONS)
def test_client_auth_signs_in_upgrades_a_guest_and_reaches_rooms(relica, generation):
    seen = run_scenario(SCRIPT, "accounts", relica.url, generation)

    account, email = seen["guest"]["id"], f"ann-{generation}@example.com"
    member = {"id": account, "email": email, "name": "Ann", "anonymous": False}
    assert seen == {
        "stranger": None,
        "guest": {"id": account, "email": None, "name": "Ann", "anonymous": True},
        "registered": member,
        "userData": member,
        "inRooms": [account, account],
        "wrong": {"code": 401, "message": "the email or the password is wrong"},
    }


@pytest.mark.parametrize("generation", GENERATIONS)
def test_a_refusal_keeps_a_code_that_is_no_http_status(relica, generation):
    told = run_scenario(SCRIPT, "refusalPast599", relica.url, generation)

    assert told == {"code": 4001, "message": "banned until May ⏳"}


def test_all_three_generations_share_the_state_of_one_room(relica):
    states = run_scenario(SCRIPT, "allGenerationsInOneRoom", relica.url, data=ALL)

    players = {name: {"name": name, "x": n + 0.5} for n, name in enumerate(GENERATIONS)}
    assert states == [{"round": 4, "players": players, "log": ["line 2", "end"]}] * 3


def test_a_flooding_client_is_told_why_it_was_dropped(relica):
    assert run_scenario(SCRIPT, "overTheRateLimit", relica.url) == {
        "closed": 4002,
        "errors": [{"code": 429, "message": "more than 300 messages a second"}],
    }


def test_sigterm_closes_each_generation_with_the_code_it_knows(tmp_path):
    with ServerProcess(tmp_path, "tests.sdk.game:server") as server:
        actions = {"signal": server.process.terminate}
        codes = run_scenario(SCRIPT, "shutdown", server.url, data=ALL, actions=actions)

        assert codes == [4000, 4001, 4001]
        assert server.process.wait(30) == 0
