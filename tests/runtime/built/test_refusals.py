"""What cannot be compiled exactly is refused by its line."""

import pytest

from relica.cli.loading import load_object
from relica.runtime.built.compiler import compile_program
from relica.runtime.built.translation.program import Program
from relica.runtime.built.translation.sources import CannotBuild
from tests.support.programs import require_program
from tests.support.project import project as project

GAME = """\
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from relica.sim import Simulation

@dataclass(frozen=True)
class Rule:
    cost: int

{above}

class Game(Simulation):
    def on_tick(self) -> None:
        {tick}
"""


def refusals(project, tmp_path, tick, above=""):
    """Each line that is named, with what is said of it."""
    text = GAME.format(above=above, tick=tick.replace("\n", "\n        "))
    project({"game.py": text})
    with pytest.raises(CannotBuild) as raised:
        compile_program(Program(load_object("game:Game")), tmp_path, level=0)
    said = (line.removeprefix("game.py:").split(": ", 1) for line in str(raised.value).split("\n"))
    return {text.split("\n")[int(number) - 1].strip(): why for number, why in said}


@pytest.mark.parametrize(
    ("tick", "above", "line", "why"),
    [
        ("global n\nn = 1", "", "global n", "`global` cannot be compiled"),
        ("class A: pass", "", "class A: pass", "`class` cannot be compiled"),
        ("self is Rule(1) is self", "", "self is Rule(1) is self", "join its parts"),
        ("vars(self)", "", "vars(self)", "vars() cannot be compiled"),
        ("[].extend(n for n in [1])", "", "[].extend(n for n in [1])", "all at once"),
        ("C()", "class A: ...\nclass B: ...\nclass C(A, B): ...", "class C(A, B): ...", "one base"),
        (
            "A().n",
            "class A:\n    @cached_property\n    def n(self): return 1",
            "@cached_property",
            "make this a @property",
        ),
        (
            "Mode.A.rule()",
            "class Mode(Enum):\n    A = 1\n    def rule(self): return Rule(1)",
            "def rule(self): return Rule(1)",
            "cannot use Rule",
        ),
        (
            "B()",
            "class A:\n    n: int = 1\nclass B(A):\n    @property\n    def n(self): return 2",
            "class B(A):",
            "B.n hides an attribute of its base",
        ),
        (
            "hasattr(A(), 'n')",
            "class A:\n    n = ()\n    def fill(self): self.n = (1,)",
            "class A:",
            "A.n has a default that cannot be compiled",
        ),
        (
            "isinstance(B(), A)",
            "class A: ...\nclass B(A):\n    def __getattr__(self, name): return 1",
            "class B(A):",
            "cannot extend A",
        ),
        (
            "Ring()",
            "class Ring(list):\n    def __getitem__(self, index): return 1",
            "class Ring(list):",
            "would pass over Ring.__getitem__",
        ),
    ],
)
def test_before_the_compiler_runs(project, tmp_path, tick, above, line, why):
    require_program("cc")
    assert why in refusals(project, tmp_path, tick, above)[line]


def test_a_field_that_does_not_exist(project, tmp_path):
    require_program("cc")
    (why,) = refusals(project, tmp_path, "self.emit('a', Rule(1).costs)").values()
    assert why.startswith('"Rule" has no attribute "costs"')


def test_a_generator_that_would_not_be_lazy(project, tmp_path):
    require_program("cc")
    tick = "later = (self.tick for _ in range(3))"
    assert refusals(project, tmp_path, tick)[tick].endswith("write it as a [list]")


def test_what_would_compile_and_mean_something_else(project, tmp_path):
    require_program("cc")
    lines = ["n: int = self.tick > 3; self.emit(f'{n}')", "Rule(True)", "Rule(1 + True).cost = 2"]
    lines.append("at = (self.tick, 1); to = at; self.emit('a', at is to)")
    found = refusals(project, tmp_path, "\n".join(lines))
    assert list(found) == lines
    assert [why.split()[-1] for why in found.values()] == ["bool", "bool", "frozen", "=="]


def test_a_file_that_was_edited_after_its_import(project):
    project({"game.py": GAME.format(above="", tick="self.emit('a')")})
    game = load_object("game:Game")
    project({"game.py": GAME.format(above="", tick="self.emit('other')")})
    with pytest.raises(CannotBuild, match=r"game\.py:13: the file has changed"):
        Program(game)
