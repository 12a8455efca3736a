import os
import signal
import socket

import pytest

from relica.testing import GameClient
from tests.support.command import run_relica
from tests.support.server import ServerProcess
from tests.support.waiting import eventually

APP = """
import json
import sys
from pathlib import Path

from relica import DurableRoom, Server
from relica.server import json_response
from relica.sim import Simulation

sys.dont_write_bytecode = False
import rules

WORDS = json.loads(Path("words.json").read_text())
VISITS = Path("visits.txt").read_text()


class Mine(Simulation):
    def on_create(self, options):
        self.state["picks"] = 0

    def on_command(self, command):
        self.state["picks"] += rules.PICKS if command.name == "buy" else 0

    def view(self):
        return {"mine": (self.state["picks"],)}


class MineRoom(DurableRoom):
    simulation = Mine
    commands = {"buy": None}


server = Server()
server.define("mine", MineRoom)


@server.routes.get("/words")
async def words(request):
    Path("visits.txt").write_text("one more")
    return json_response(WORDS)
"""


@pytest.fixture
def server(tmp_path):
    files = {"app.py": APP, "rules.py": "PICKS = 1", "words.json": '"hello"', "visits.txt": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with ServerProcess(tmp_path, "app:server", "--reload") as process:
        yield process


async def save(server, name, text, until="Relica is serving"):
    earlier = len(server.log)
    (server.directory / name).write_text(text)
    await eventually(lambda: until in server.log[earlier:])
    return server.log[earlier:]


async def words(server):
    async with GameClient(server.url) as client:
        return await client.get("/words")


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


async def test_a_durable_room_and_its_client_go_on_under_each_saved_version(server):
    async with GameClient(server.url) as client:
        await client.sign_in_anonymously()
        room = await client.join_or_create("mine")
        await room.request("buy")

        rules = server.directory / "rules.py"
        before = rules.stat()
        rules.write_text("PICKS = 7")  # As long as before, and as if in the same second.
        os.utime(rules, ns=(before.st_atime_ns, before.st_mtime_ns + 1))
        assert await room.wait_closed(60) == 4010
        await eventually(lambda: server.log.count(f"serving on {server.url}\n") == 2)

        room = await client.reconnect(room.reconnection_token)
        await room.request("buy")
        room = await client.join_or_create("mine")
        assert (await room.wait_for("frame"))[2] == [["mine", 1, 8]]
    assert server.stop(signal.SIGINT) == 0
    assert not is_listening(server)


async def test_a_mistake_leaves_the_last_version_serving_until_a_save_mends_it(server):
    waiting = "waiting for the next save"
    assert "rules.py:1: SyntaxError" in await save(server, "rules.py", "PICKS = = 1", waiting)
    assert await words(server) == "hello"
    assert "'prices'" in await save(server, "rules.py", "from prices import PICKS", waiting)
    await save(server, "prices.py", "PICKS = 2")
    (server.directory / "shop").mkdir()
    assert "'shop.prices'" in await save(server, "rules.py", "import shop.prices", waiting)
    await save(server, "shop/prices.py", "")

    assert await words(server) == "hello"
    said = await save(server, "words.json", '"goodbye"')
    assert said.startswith("relica: words.json has changed; reloading\n")
    assert await words(server) == "goodbye"
    assert "visits.txt" not in server.log


async def test_a_server_that_cannot_start_waits_and_none_outlives_the_watcher(server):
    broken = f"{APP}\nserver.on_startup(lambda: 1 / 0)"
    assert "ZeroDivisionError" in await save(server, "app.py", broken, "server has stopped")
    await save(server, "app.py", APP)
    assert await words(server) == "hello"

    server.kill()
    await eventually(lambda: not is_listening(server))


def test_a_wrong_flag_is_not_waited_out(tmp_path):
    done = run_relica("serve", "--reload", "--latency", "-1", cwd=tmp_path)
    assert done.returncode == 1 and "--latency cannot be -1" in done.stderr
