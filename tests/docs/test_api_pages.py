"""What the site draws from the docstrings."""

import griffe
import pytest

from tests.support.server import ROOT


@pytest.fixture(scope="module")
def sim():
    extensions = griffe.load_extensions(str(ROOT / "docs/python_twins.py"))
    return griffe.load("relica.sim", search_paths=[ROOT], extensions=extensions)


@pytest.mark.parametrize("name", ["rng.next_int", "rng.Dice.chance", "exact.stepwise"])
def test_a_function_with_a_compiled_twin_shows_its_arguments_and_docstring(sim, name):
    assert len(sim[name].parameters) == 2
    assert sim[name].docstring.value
