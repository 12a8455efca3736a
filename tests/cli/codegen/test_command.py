import pytest

from tests.support.command import run_relica

ARENA = "tests.cli.codegen.arena:server"
UNNAMED_STATE = """
from relica import Room, Server

class Duel(Room):
    def on_create(self, options):
        self.state = make_state()

class Relay(Room):
    def on_join(self, client, options):
        options.state = "joined"

server = Server()
server.define("duel", Duel)
server.define("relay", Relay)
"""


def codegen(folder, *arguments):
    return run_relica("codegen", *arguments, "--out", "out", cwd=folder)


def test_it_replaces_its_own_files_and_no_others(tmp_path):
    elsewhere = ["--namespace", "My.Game", "--room", "arena"]
    first = codegen(tmp_path, ARENA, "--csharp", "--lua", "--haxe", *elsewhere)
    assert first.stdout.split() == ["out/Arena.cs", "out/arena.lua", "out/my/game/arena/Types.hx"]
    csharp, lua = tmp_path / "out/Arena.cs", tmp_path / "out/arena.lua"
    lua.write_text("-- mine")

    refused = codegen(tmp_path, ARENA, "--csharp", "--lua")
    assert refused.returncode == 1 and "arena.lua is not a generated file" in refused.stderr
    assert lua.read_text() == "-- mine" and "namespace My.Game.Arena" in csharp.read_text()

    assert codegen(tmp_path, ARENA, "--csharp").returncode == 0
    assert "namespace Rooms.Arena" in csharp.read_text()


def test_a_state_whose_class_is_not_named_is_not_passed_over(tmp_path):
    (tmp_path / "app.py").write_text(UNNAMED_STATE)

    assert "Duel assigns self.state but" in codegen(tmp_path, "app:server", "--ts").stderr
    assert codegen(tmp_path, "app:server", "--ts", "--room", "relay").stdout == "out/relay.ts\n"


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ([], "name a language"),
        (["--csharp", "--namespace", "a;b"], "--namespace takes names"),
        (["--ts", "--room", "arenas"], "the server has arena, deep mine"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, arguments, fault):
    refused = codegen(tmp_path, ARENA, *arguments)

    assert refused.returncode == 1 and fault in refused.stderr
    assert list(tmp_path.iterdir()) == []
