from itertools import pairwise

import pytest

from tests.support.sdk import GENERATIONS, SDK_DIRECTORY, run_scenario
from tests.support.server import ServerProcess

POTS = [2**53 - 1, 2**53, 2**64 - 1, 2**64, -(2**63) - 1, 2**127, -(7**350), 0, 10**300 - 1]


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("cards"), "tests.support.cards:server") as server:
        yield server


def in_javascript(number):
    return number if abs(number) < 2**53 else f"<bigint {number}>"


@pytest.mark.parametrize("generation", GENERATIONS)
def test_big_numbers_and_private_rows_reach_javascript(cards, generation):
    script, pots = SDK_DIRECTORY / "cards.js", list(map(str, POTS))
    result = run_scenario(script, "bets", cards.url, generation, data=pots)

    bets = [(pot - before, pot) for before, pot in pairwise([0, *POTS])]
    assert result == {"seen": [list(map(in_javascript, each)) for each in bets], "hasHand": True}
