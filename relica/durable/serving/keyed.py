"""Commands that a client may send again after a lost reply, and their answers."""

import logging
from collections.abc import Awaitable
from typing import Annotated, Any

from msgspec import Meta, Struct

from relica.rooms.client import Client
from relica.rooms.hooks import Hooks
from relica.sim import Refused

logger = logging.getLogger("relica.durable")

KEYED_COMMAND = "relica.command"
ANSWER = "relica.answer"


class KeyedCommand(Struct):
    """What the client sends."""

    name: str
    key: Annotated[str, Meta(min_length=1, max_length=200)]
    payload: Any = None


async def answer(hooks: Hooks, client: Client, sent: KeyedCommand, outcome: Awaitable[Any]) -> None:
    """By a message, since only the newest SDK has requests."""
    try:
        client.send(ANSWER, {"key": sent.key, "result": await outcome})
    except Refused as refusal:
        client.send(ANSWER, {"key": sent.key, "refused": refusal.reason, "message": str(refusal)})
    except Exception as error:
        logger.exception("the command %r failed", sent.name)
        hooks.note(error, "on_message", client)
        text = "the game failed on this command"
        client.send(ANSWER, {"key": sent.key, "refused": "failed", "message": text})
