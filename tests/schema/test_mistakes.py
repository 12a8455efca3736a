from collections import deque
from dataclasses import dataclass
from typing import ClassVar

import pytest

from relica.schema import Schema


class Point(Schema):
    x: int


class Mortal:
    hp: int = 5


def declare(body, *mixins):
    return type(Schema)("Hero", (*mixins, Schema), body)


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ({"hp": 100}, "Hero.hp needs an annotation"),
        ({"_seen": []}, "Hero._seen needs an annotation"),
        ({"home": Point()}, "Hero.home needs an annotation"),
        ({"__annotations__": {"constructor": str}}, "Hero.constructor cannot be a field"),
        ({"__post_init__": lambda self: None}, "Hero.__post_init__ would never be called"),
    ],
)
def test_a_body_that_would_go_wrong_in_silence_is_refused(body, complaint):
    with pytest.raises(TypeError, match=complaint):
        declare(body)


def test_a_mixin_may_use_fields_but_cannot_add_them():
    assert declare({"__annotations__": {"hp": int}}, Mortal)(hp=3).hp == 3
    with pytest.raises(TypeError, match=r"Hero\.hp would never be sent, because Mortal is not"):
        declare({}, Mortal)


def test_constants_and_new_defaults_need_no_annotation():
    class Hero(Point):
        MAX_HP = 100
        speed: ClassVar[int] = 2

    class Runner(Hero):
        x = 7
        speed = 3

    assert (Runner.MAX_HP, Runner.speed, Runner().x) == (100, 3, 7)


def test_a_dataclass_is_refused_since_it_would_lose_the_defaults():
    with pytest.raises(TypeError, match="takes the place of @dataclass"):
        dataclass(declare({"__annotations__": {"hp": int}, "hp": 5}))()


def test_fields_are_given_by_keyword():
    with pytest.raises(TypeError, match=r"Point\(\) takes its fields by keyword"):
        Point(1)


@pytest.mark.parametrize(
    ("annotation", "empty"),
    [
        (list[float], []),
        (int, 0),
        (deque[int], deque()),
        ("set[NotImportedHere]", set()),
        ("collections.deque[int]", deque()),
        (list[int] | None, None),
        ("list[int] | None", None),
        (Point, None),
    ],
)
def test_server_only_data_with_no_default_starts_empty(annotation, empty):
    assert declare({"__annotations__": {"_data": annotation}})()._data == empty


def test_each_object_has_its_own_server_only_list():
    hero = declare({"__annotations__": {"_inputs": list[int]}})
    hero()._inputs.append(1)
    assert hero()._inputs == []
