"""One bug is one fault, whatever values it quotes, and two bugs are two."""

import runpy
import sqlite3
import uuid

import pytest

from relica.durable.faults import describe, fault_id

SOURCE = """
def lookup(name):
    return {}[name]

def rates(catalog):
    return catalog["rate"] * catalog["tax"]

def spelled_out(name):
    raise ValueError(
        f"{name} has no seat"
    )

def parse(text):
    return int(text)

def handed_in(problem):
    raise RuntimeError(problem)

def twice(first):
    if first:
        return 1 // 0
    return 2 // 0

def wrapped(work):
    try:
        work()
    except Exception as error:
        raise RuntimeError("it failed") from error
"""


def release(folder, source=SOURCE):
    folder.mkdir(exist_ok=True)
    (folder / "rules.py").write_text(source)
    return runpy.run_path(str(folder / "rules.py"))


def id_of(function, *arguments):
    with pytest.raises(Exception) as raised:
        function(*arguments)
    return fault_id(raised.value)


@pytest.mark.parametrize(
    ("function", "values"),
    [
        ("lookup", ["Ada", "Grace Hopper", "O'Neil", 7, -7, (1, 2, 3), "x" * 5000, "_bCdEfGhIjKl"]),
        ("spelled_out", ["Ada", "Grace Hopper", "a seat", 12, ["x", "y"]]),
        ("parse", ["one", "two words", "", "it's"]),
        (
            "handed_in",
            [f"no {one}" for one in (1, -2.5, "aBcDeFgHiJkL", uuid.UUID(int=0xABCD << 80))],
        ),
    ],
)
def test_one_bug_has_one_id(tmp_path, function, values):
    rules = release(tmp_path)
    assert len({id_of(rules[function], value) for value in values}) == 1


def test_other_bugs_have_other_ids(tmp_path):
    rules = release(tmp_path)
    ids = [
        *(id_of(rules["rates"], catalog) for catalog in ({}, {"rate": 1})),
        *(id_of(rules["twice"], first) for first in (True, False)),
        *(id_of(rules["handed_in"], problem) for problem in ("no gold", "no seat")),
        *(id_of(rules["wrapped"], work) for work in (lambda: 1 // 0, lambda: {}[0])),
        *(fault_id(sqlite3.OperationalError(f"no such table: {name}")) for name in ("a", "b")),
        id_of(rules["lookup"], "rate"),
    ]
    assert len(set(ids)) == len(ids)


def test_an_id_outlasts_a_release_that_moves_the_line(tmp_path):
    old, new = release(tmp_path / "old"), release(tmp_path / "new", "\n\n" + SOURCE)
    assert id_of(old["lookup"], "Ada") == id_of(new["lookup"], "Ada")


def test_an_error_that_cannot_be_printed_is_still_described():
    class Mute(Exception):
        def __str__(self):
            raise ValueError

    assert describe(Mute(), 0, 0).cause == "Mute: (its __str__ fails)"
