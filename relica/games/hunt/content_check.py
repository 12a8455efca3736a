"""Refuses content with a mistake in it, naming the file and the key."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from relica.errors import SetupError
from relica.games.hunt.constants import Row
from relica.games.hunt.content_shape import FILES
from relica.games.hunt.shapes import Mismatch, Tables

_Problem = tuple[str, str, str]
"""The file, the key and what is wrong."""


class ContentError(SetupError):
    """The hunt's content cannot be used."""


def check_content(data: Any) -> Row:
    """A copy of `data` with its defaults filled in."""
    if not isinstance(data, dict) or data.keys() != FILES.keys():
        raise ContentError(f"hunt content must hold exactly these parts: {', '.join(FILES)}")
    # References can be followed only once every table is known to be well formed.
    tables = tables_of(_check_files(data, None))
    content = _check_files(data, tables)
    for file, key, problem in _problems(content["rules"], tables):
        raise ContentError(f"{file}.toml: {key}: {problem}")
    return content


def tables_of(content: Row) -> dict[str, dict[str, Row]]:
    """Every list of rows, by id and in the file's order."""
    return {
        name: {row["id"]: row for row in rows}
        for file in FILES
        for name, rows in content[file].items()
        if isinstance(rows, list)
    }


def _check_files(data: Row, tables: Tables) -> Row:
    content = {}
    for file, shape in FILES.items():
        try:
            content[file] = shape(data[file], tables)
        except Mismatch as mismatch:
            advice = "; `relica simulate --write` makes this file again" * (file == "balance")
            raise ContentError(f"{file}.toml: {mismatch}{advice}") from None
    return content


def _problems(rules: Row, tables: dict[str, dict[str, Row]]) -> Iterator[_Problem]:
    for name, points in rules["curves"].items():
        if any(left[0] >= right[0] for left, right in pairwise(points)):
            yield "rules", f"curves.{name}", "levels must rise from point to point"
    for file, table in (("world", "zones"), ("items", "bands")):
        levels = [row["level"] for row in tables[table].values()]
        if levels[0] != 1 or levels != sorted(levels) or levels[-1] > rules["max_level"]:
            yield file, table, "levels must start at 1, never fall, and stay within max_level"
    for table in ("classes", "monsters"):
        for kind in tables[table].values():
            for index, skill in enumerate(kind["skills"]):
                if problem := _skill_problem(skill):
                    yield table, f"{table}[{kind['id']!r}].skills[{index}]", problem
    for monster in tables["monsters"]:
        if monster in tables["classes"]:
            yield "monsters", f"monsters[{monster!r}].id", "a class already has this id"
    for slot in tables["slots"]:
        if all(base["slot"] != slot for base in tables["bases"].values()):
            yield "items", f"slots[{slot!r}]", "no base has this slot"
    for rarity in tables["rarities"].values():
        if rarity["affixes"] > len(tables["affixes"]):
            yield "items", f"rarities[{rarity['id']!r}].affixes", "there are not that many affixes"


def _skill_problem(skill: Row) -> str:
    if (skill["effect"] == "status") != (skill["status"] is not None):
        return 'the key status goes with effect = "status", and only with it'
    if skill["effect"] == "strike" and skill["target"] != "foe":
        return 'a strike needs target = "foe"'
    return ""
