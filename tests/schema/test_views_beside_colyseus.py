"""The same stories on Relica and on @colyseus/schema 5, whose client must hold no less.

An object is made when a story first names it, and its initial says of which class.
"""

import json
import re
import subprocess
from itertools import product
from pathlib import Path
from typing import Annotated

import pytest

from relica.schema import Filtered, Private, Schema
from tests.schema.stage import Stage, View
from tests.support.sdk import require_sdks


class Gem(Schema):
    name: str


Gems, GemsByName = list[Gem], dict[str, Gem]


class Pouch(Schema):
    name: str
    list: Gems
    dict: GemsByName
    one: Gem | None


Pouches, PouchesByName = list[Pouch], dict[str, Pouch]


class Bag(Schema):
    name: str
    list: Pouches
    dict: PouchesByName
    one: Pouch | None


class Seat(Schema):
    name: str
    private_list: Annotated[list[Bag], Private()]
    private_dict: Annotated[dict[str, Bag], Private()]
    private_one: Annotated[Bag | None, Private()]
    tagged_list: Annotated[list[Bag], Private(1)]
    tagged_dict: Annotated[dict[str, Bag], Private(1)]
    tagged_one: Annotated[Bag | None, Private(1)]
    filtered_list: Annotated[list[Bag], Filtered()]
    filtered_dict: Annotated[dict[str, Bag], Filtered()]
    public_list: list[Bag]
    pouches: Annotated[list[Pouch], Private()]


class Table(Schema):
    seats: list[Seat]


CLASSES = {"s": Seat, "b": Bag, "p": Pouch, "g": Gem}
TOPS = [name for name in Seat.__annotations__ if "_" in name]
# After the start, s1 holds b1, which holds p1, which holds g1. Likewise s2, b2 and p2.
STORIES = {
    "remove a child": "remove b1; patch; add b1; patch",
    "remove a grandchild": "remove p1; patch; add p1; patch",
    "remove a great-grandchild": "remove g1; patch; add g1; patch",
    "add the parent again": "remove p1; remove g1; patch; add b1; patch",
    "add the owner again": "remove g1; patch; remove s1; patch; add s1 1; patch",
    "remove and add at once": "remove p1; add p1; patch; add g1; remove g1; patch",
    "a later child": "take b1 s1 {top}; put b3 s1 {top}; patch; add b3; patch; remove b3; patch",
    "a later grandchild": "put g2 p2 {inner}; patch; remove g2; patch",
    "never sent": "put g2 p2 {inner}; remove g2; patch",
    "move": "take g1 p1 {inner}; put g1 p2 {inner}; patch; remove g1; patch",
    "move and remove": "take g1 p1 {inner}; put g1 p2 {inner}; remove g1; patch",
    "remove and move": "remove g1; patch; take g1 p1 {inner}; put g1 p2 {inner}; patch",
    "move the parent": "remove g1; patch; take p1 b1 {inner}; put p1 b2 {inner}; patch",
    "move to another owner": "take b1 s1 {top}; put b1 s2 {top}; patch; remove p1; patch",
    "move to a private field": "take p1 b1 {inner}; put p1 s2 pouches; patch; remove g1; patch",
    "move out of a removed parent": (
        "add p1; patch; remove b1; patch; take p1 b1 {inner}; put p1 s2 pouches; patch"
    ),
    "move out of a removed owner": (
        "add p1; patch; remove s1; patch; take p1 b1 {inner}; put p1 s2 pouches; patch"
    ),
    "stay removed": "remove g1; patch; remove p1; patch",
    "stay removed, from the top": "remove b1; patch",
    "move from a removed owner to a filter": (
        "add b1; patch; remove s1; patch; take b1 s1 {top}; put b1 s2 filtered_dict; patch"
    ),
    "remove the tag": "remove s1 1; patch; add s1 1; patch",
}


def steps_of(story, top, inner):
    start = "put s1 table seats; put s2 table seats; put b1 s1 {top}; put b2 s2 {top}; "
    start += "put p1 b1 {inner}; put p2 b2 {inner}; put g1 p1 {inner}; add s1 1; add s2 1; "
    start += "add b1; add b2; patch; " if top.startswith("filtered") else "patch; "
    steps = (start + STORIES[story] + "; rename; patch").format(top=top, inner=inner).split("; ")
    return [[int(word) if word.isdigit() else word for word in step.split()] for step in steps]


def on_colyseus(stories):
    command = [require_sdks(), Path(__file__).with_name("colyseus_views.mjs")]
    output = subprocess.check_output(command, input=json.dumps(stories).encode())
    return [[set(names) for names in story] for story in json.loads(output)]


def on_relica(steps):
    objects, view, seen = {"table": Table()}, View(), []
    stage = Stage(objects["table"])
    client = stage.join(view)

    def named(name):
        return objects.get(name) or objects.setdefault(name, CLASSES[name[0]](name=name))

    for verb, *words in steps:
        if verb == "patch":
            stage.patch()
            seen.append(set(re.findall(r'"name": "(\w+)"', json.dumps(client.decoder.state))))
        elif verb == "rename":  # What a client still holds must not be fresher, either.
            for item in objects.values():
                if not isinstance(item, Table):
                    item.name += "x"
        elif verb in ("add", "remove"):
            getattr(view, verb)(named(words[0]), *words[1:])
        else:
            item, owner, field = named(words[0]), named(words[1]), words[2]
            place = getattr(owner, field)
            if field.endswith("one"):
                setattr(owner, field, item if verb == "put" else None)
            elif field.endswith("dict"):
                place.update({words[0]: item}) if verb == "put" else place.pop(words[0])
            else:
                place.append(item) if verb == "put" else place.remove(item)
    return stage, seen


@pytest.fixture(scope="module")
def colyseus():
    cases = list(product(STORIES, TOPS, ["list", "dict", "one"]))
    return dict(zip(cases, on_colyseus([steps_of(*case) for case in cases]), strict=True))


@pytest.mark.parametrize("story", STORIES)
def test_no_more_is_shown_than_by_colyseus(colyseus, decoders, story):
    differences = []
    for case, theirs in colyseus.items():
        if case[0] == story:
            stage, ours = on_relica(steps_of(*case))
            if case[1].endswith("dict"):
                stage.verify(decoders)
            extra = [mine - other for mine, other in zip(ours, theirs, strict=True)]
            if any(extra):
                differences.append((case[1:], extra))
            if story.endswith("grandchild") and case[1] != "public_list":
                assert ours[:-1] == theirs[:-1], case

    assert differences == []
