"""State's callbacks and 0.18's kinds of field, on Relica and on a real Colyseus server."""

import pytest

from tests.support.sdk import (
    SDK_DIRECTORY,
    require_sdks,
    result_of,
    run_scenario,
    run_scenarios,
)
from tests.support.server import ServerProcess

SCRIPT = SDK_DIRECTORY / "state.js"
SCENARIOS = {
    "0.16": ["sorting"],
    "0.17": ["sorting", "reconnecting"],
    "0.18": ["sorting", "reconnecting", "recentFields"],
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("state"), "tests.sdk.state_game:server") as server:
        yield server.url


@pytest.fixture(scope="module")
def on_colyseus(tmp_path_factory):
    command = (require_sdks(), SDK_DIRECTORY / "state_peer.js")
    with ServerProcess(tmp_path_factory.mktemp("state_peer"), command=command) as server:
        return run_scenarios(SCRIPT, server.url, names=SCENARIOS["0.18"])


@pytest.mark.parametrize("generation", SCENARIOS)
def test_each_sdk_hears_what_the_newest_hears_from_colyseus(url, on_colyseus, generation):
    outcomes = run_scenarios(SCRIPT, url, generation, SCENARIOS[generation])

    for name in SCENARIOS[generation]:
        assert result_of(outcomes[name]) == result_of(on_colyseus[name]), name


@pytest.mark.parametrize("generation", ["0.16", "0.17"])
def test_an_sdk_too_old_for_the_state_is_told_so_when_it_joins(url, generation):
    refusal = run_scenario(SCRIPT, "tooOld", url, generation)

    assert refusal == {
        "code": 526,
        "message": "this room needs a Colyseus SDK of version 0.18 or later, "
        "because Recent.angle is quantized",
    }
