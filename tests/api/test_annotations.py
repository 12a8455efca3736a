"""Annotations may name what only type checkers import, as Python 3.14 allows with no quotes."""

import importlib
import sys

import pytest

from relica.errors import SetupError
from relica.testing import boot

GAME = """
from typing import TYPE_CHECKING
import msgspec
from relica import DurableRoom, HostedRoom, Room, Server, message
from relica.sim import Simulation

if TYPE_CHECKING:
    from elsewhere import Client, Command, Options, View

class Chat(Room):
    last: Client | None = None

    def on_join(self, client: Client, options: Options) -> View:
        self.on_message("late", self.late)

    @message("say")
    def say(self, client: Client, line: Line) -> View:
        return line.text

    def late(self, client: Client, count: int) -> View:
        return count

class Line(msgspec.Struct):
    text: str

class Count(Simulation):
    latest: Command

    def on_create(self, options: Options) -> None:
        self.state["n"] = 0

    def on_command(self, command: Command) -> None:
        pass

    def on_tick(self) -> None:
        self.state["n"] += 1

    def view(self) -> View:
        return {"count": (self.state["n"],)}

class Kept(DurableRoom):
    simulation = Count
    latest: Client

class Hosted(HostedRoom):
    simulation = Count

class Unchecked(Room):
    @message("say")
    def say(self, client, line: list[Options]):
        pass

server = Server()
for room in (Chat, Kept, Hosted):
    server.define(room.__name__, room)
"""


async def test_every_kind_of_room_is_defined_and_payloads_are_still_checked(tmp_path, monkeypatch):
    deferring = "" if sys.version_info >= (3, 14) else "from __future__ import annotations"
    (tmp_path / "annotated_game.py").write_text(deferring + GAME)
    monkeypatch.syspath_prepend(tmp_path)
    game = importlib.import_module("annotated_game")

    async with boot(game.server) as booted:
        client = booted.client()
        await client.sign_in_anonymously()
        chat = await client.create("Chat")
        assert await chat.request("say", {"text": "hello"}) == "hello"
        assert await chat.request("late", 3) == 3
        with pytest.raises(Exception, match="text"):
            await chat.request("say", {"text": 1})
        await client.create("Kept")
    with pytest.raises(SetupError, match=r"payload of Unchecked\.say.*Options"):
        game.Server().define("unchecked", game.Unchecked)
