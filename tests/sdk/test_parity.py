"""Each SDK sees on Relica what the newest SDK sees on Colyseus, but for the documented points."""

import re
from functools import cache

import pytest

from tests.support.sdk import GENERATIONS, SDK_DIRECTORY, result_of, run_scenarios
from tests.support.server import ROOT

SCRIPT = SDK_DIRECTORY / "scenarios.js"
SCENARIOS = re.findall(r"^export (?:async )?function (\w+)", SCRIPT.read_text("utf-8"), re.M)

FIRST_GENERATION = {
    "pings": "0.17",
    "automaticReconnection": "0.17",
    "automaticReconnectionTooLate": "0.17",
    "requests": "0.18",
    "faultText": "0.18",
}

DIFFERENCES = {
    "faultText": "handling 'crash' failed",
    "kickWithoutCode": 4000,
    "kickedClientsSeat": "gone",
    "messageOf5000Bytes": "delivered",
    "unknownMessage": {"closed": 4002, "errors": [4217]},
    "valuesThatPythonLacks": {
        "absent": None,
        "nested": {"gone": None},
        "smallBigInt": 5,
        "invalidDate": None,
    },
}


def scenarios_of(generation):
    return [name for name in SCENARIOS if FIRST_GENERATION.get(name, "") <= generation]


@pytest.fixture(scope="module")
def on_colyseus(colyseus):
    return run_scenarios(SCRIPT, colyseus.url, GENERATIONS[-1], SCENARIOS)


@pytest.fixture(scope="module")
def on_relica(relica):
    return cache(lambda sdk: run_scenarios(SCRIPT, relica.url, sdk, scenarios_of(sdk)))


@pytest.mark.parametrize(
    ("generation", "name"), [(sdk, name) for sdk in GENERATIONS for name in scenarios_of(sdk)]
)
def test_a_client_sees_what_it_would_on_colyseus(on_relica, on_colyseus, generation, name):
    expected = result_of(on_colyseus[name])
    if name in DIFFERENCES:
        assert DIFFERENCES[name] != expected, "this is no longer a difference"
        expected = DIFFERENCES[name]

    assert result_of(on_relica(generation)[name]) == expected


def test_every_difference_is_documented():
    page = (ROOT / "docs/reference/compatibility.md").read_text("utf-8")

    assert set(re.findall(r"\| `([a-z]+[A-Z]\w+)` \|$", page.split("## Porting")[0], re.M)) == set(
        DIFFERENCES
    )
