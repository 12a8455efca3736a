import pytest
from msgspec import Struct

from relica.rooms.payloads import checked_payload
from relica.sim import Refused


class Dig(Struct):
    depth: int = 1


class Aim(Struct):
    at: str


SHAPES = {"dig": Dig, "aim": Aim, "say": str, "pick": int | None, "rest": None}


@pytest.mark.parametrize(
    ("name", "given", "checked"),
    [
        ("dig", None, {"depth": 1}),
        ("dig", {"depth": 2, "other": 3}, {"depth": 2}),
        ("pick", None, None),
        ("rest", None, None),
        ("rest", {}, None),
    ],
)
def test_a_payload_becomes_plain_data_with_its_defaults(name, given, checked):
    assert checked_payload(SHAPES, name, given) == checked


@pytest.mark.parametrize(
    ("name", "given", "reason", "cause"),
    [
        ("aim", None, "invalid", "for aim: .*missing required field `at`"),
        ("say", None, "invalid", "Expected `str`, got `null`"),
        ("rest", 0, "invalid", "rest takes no payload"),
        (7, None, "unknown_command", "no command 7; the room takes aim, dig, "),
    ],
)
def test_a_refusal_names_the_command_and_the_cause(name, given, reason, cause):
    with pytest.raises(Refused, match=cause) as caught:
        checked_payload(SHAPES, name, given)
    assert caught.value.reason == reason
