"""The SDK's prediction, reconciliation and rewinding, on Relica and on Colyseus, 120 ms away."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.sdk import GENERATIONS, SDK_DIRECTORY, result_of, run_scenario, run_scenarios

SCRIPT = SDK_DIRECTORY / "inputs.js"

RACE = {
    "rates": {"tickRate": 30, "patchRate": 50, "subSteps": 2},
    "lastProcessed": 20,
    "misacknowledged": 0,
    "unanswered": 0,
    "replayedRightly": True,
    "predicted": pytest.approx(-4.2),
    "server": {"x": pytest.approx(-4.2), "sum": 65 * 360 / 256 - 2**40, "lean": 2, "word": "née 5"},
    "knowsTheLatency": True,
}
SHOTS = [{"asDrawn": True, "asReckoned": True, "hasMovedOn": True}] * 5
EXPECTED = {
    "predictsAndReconciles": RACE,
    "unreliableMode": RACE,
    "rewinds": SHOTS,
    "rewindsInUnreliableMode": SHOTS,
    "comesBack": {"words": ["before", "after"], "acknowledged": [1, 1], "x": pytest.approx(1.2)},
}


@pytest.fixture(scope="module")
def outcomes(relica, colyseus):
    with ThreadPoolExecutor() as pool:  # They mostly wait.
        urls = relica.url, colyseus.url
        return list(pool.map(lambda url: run_scenarios(SCRIPT, url, names=EXPECTED), urls))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_predicting_client_sees_what_it_would_on_colyseus(outcomes, name):
    on_relica, on_colyseus = (result_of(one[name]) for one in outcomes)

    assert on_relica == EXPECTED[name]
    assert on_relica == on_colyseus


def test_clients_that_send_no_inputs_watch_whatever_their_generation(relica):
    seen = run_scenario(SCRIPT, "olderClientsWatch", relica.url, data=GENERATIONS)

    assert seen == {"heard": [True] * 3, "heardAgain": [True] * 3, "onceForEachPatch": True}
