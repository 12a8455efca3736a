"""How the Defold SDK reads JOIN_ROOM. No test runs that SDK."""

import pytest

from relica.protocol.frames import join_frame
from relica.protocol.long_tokens import unwrap_token, wrap_token
from relica.testing import boot
from tests.cli.codegen.arena import server


def serializer_seen_by_defold(frame):
    """Its name, and what follows. A length counts only by its low five bits."""
    rest = frame[1:]
    for _ in ("token", "serializer"):
        assert rest[0] not in (0xD9, 0xDA, 0xDB)
        length = rest[0] & 0x1F if rest[0] < 0xC0 else 0
        text, rest = rest[1 : 1 + length], rest[1 + length :]
    return text.decode(), rest


def test_defold_finds_no_state_behind_a_token_of_any_length():
    for length in range(32, 217):
        token = ("Bb" * 108)[:length]
        name, rest = serializer_seen_by_defold(join_frame(wrap_token(token), "none"))

        assert name == "none"
        rest = rest[1 + rest[0] :]  # 0.18 skips a reflection, then sections.
        while rest:
            rest = rest[2 + rest[1] :]
        assert unwrap_token(wrap_token(token)) == unwrap_token(token) == token


@pytest.mark.parametrize(("name", "serializer"), [("arena", "schema"), ("deep mine", "none")])
async def test_defold_can_read_the_welcome_of_plain_and_durable_rooms(name, serializer):
    async with boot(server) as booted:
        client = booted.client()
        await client.sign_in_anonymously()
        token = (await client.create(name)).reconnection_token.partition(":")[2]

    assert serializer_seen_by_defold(join_frame(token, serializer))[0] == serializer
