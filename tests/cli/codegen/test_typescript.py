"""Generated TypeScript compiles, and reads a live room with each official SDK."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.command import run_relica
from tests.support.programs import require_program
from tests.support.sdk import GENERATIONS, SDK_DIRECTORY, require_sdks
from tests.support.server import ROOT, ServerProcess

HERE = Path(__file__).parent
CLIENT = ROOT / "web/client/src"
ARENA = "tests.cli.codegen.arena:server"
EVERY_ROOM_OF_OURS = """
from relica import LobbyRoom, QueueRoom, RelayRoom
from relica.games.bundled import bundled_server

server = bundled_server(None)
for room in (LobbyRoom, QueueRoom, RelayRoom):
    server.define(room.__name__, room)
"""
STRICT = ["--strict", "--noUnusedLocals", "--skipLibCheck", "--ignoreConfig", "--target", "es2022"]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("arena"), ARENA) as server:
        yield server.url


def compile_project(folder, generation, *scripts, server=(ARENA,)):
    """A project that has installed one generation of the SDK, and generated its types."""
    require_sdks()
    tsc = require_program("tsc", ROOT / "web/node_modules/.bin")
    sdk = SDK_DIRECTORY / "node_modules" / f"sdk-{generation}"
    schemas = [base / "node_modules/@colyseus/schema" for base in (sdk, SDK_DIRECTORY)]
    (installed := folder / "node_modules/@colyseus").mkdir(parents=True)
    (installed / "sdk").symlink_to(sdk)
    (installed / "schema").symlink_to(next(filter(Path.exists, schemas)))
    (folder / "package.json").write_text('{"type": "module"}')
    for script in scripts:
        shutil.copy(HERE / script, folder)
    written = run_relica("codegen", *server, "--ts", "--sdk", generation, "--out", ".", cwd=folder)
    assert written.returncode == 0, written.stderr
    command = [tsc, *STRICT, "--module", "preserve", *(path.name for path in folder.glob("*.ts"))]
    compiled = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stdout


def printed(folder, program):
    command = [require_sdks(), "--input-type=module", "--eval", program]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)
    assert run.returncode == 0 and not run.stderr, run.stderr
    return json.loads(run.stdout)


def played(folder, script, url):
    call = f'console.log(JSON.stringify(await play("{url}")))'
    return printed(folder, f'import {{ play }} from "./{script}.js"; {call}')


@pytest.mark.parametrize("generation", GENERATIONS)
def test_generated_classes_decode_a_live_room(tmp_path, url, generation):
    compile_project(tmp_path, generation, "live.ts")

    seen = played(tmp_path, "live", url)

    ann = {"team": 2, "gold": 2**40 + 1}
    contents = [{"name": "ring"}, {"name": "bell"}, {"name": "gem"}]
    collections = {"heights": [1.5], "tiles": {"3": {"items": [1]}}}
    assert seen["classes"] == ["Charm", "Bag", "Trinket", "Charm", "Item"]
    assert seen["isShared"]
    assert seen["state"] == {
        "phase": 'say "go"\n',
        "favourite": {"name": "luck"},
        "players": {"ann": ann},
        "floor": [{"name": "bag", "contents": contents, "owner": ann}],
        "rolls": {"first": 255},
        "map": {"default": 2**32 - 1, "clone": True, "größe": 0.5, "Map": "m", **collections},
    }


def test_generated_classes_decode_sets_streams_and_quantized_floats(tmp_path):
    meadow = "tests.cli.codegen.meadow:server"
    compile_project(tmp_path, "0.18", "newest.ts", server=[meadow])

    with ServerProcess(tmp_path, meadow) as server:
        seen = played(tmp_path, "newest", server.url)

    assert seen == {"seed": str(2**62 + 2), "flowers": ["poppy"], "bees": [[90, 10]]}


def test_what_the_types_allow_the_server_takes_and_mistakes_do_not_compile(tmp_path, url):
    compile_project(tmp_path, "0.18", "typed.ts")

    replies = played(tmp_path, "typed", url)

    assert replies == {"ticks": 1, "sum": 42, "nothing": True}


def test_the_client_package_takes_a_simulations_commands_events_and_rows(tmp_path, url):
    shutil.copytree(CLIENT, tmp_path / "client", ignore=shutil.ignore_patterns("*.test.ts"))
    compile_project(tmp_path, "0.18", "durable.ts")

    seen = played(tmp_path, "durable", url)

    assert seen == {"tick": -1, "finds": [8, "rib"], "metres": 1, "north": [1, "tin"]}


def test_the_guides_client_plays_the_guides_room(tmp_path):
    page = (ROOT / "docs/guides/clients.md").read_text()
    examples = dict(re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    (tmp_path / "app.py").write_text(examples["python"])
    with ServerProcess(tmp_path, "app:server") as server:
        (tmp_path / "guide.ts").write_text(
            examples["ts"].replace("http://localhost:2567", server.url)
        )
        compile_project(tmp_path, "0.18", server=["app:server"])

        assert printed(tmp_path, 'import "./guide.js"') is True


def test_the_bundled_games_and_ready_made_rooms_types_compile(tmp_path):
    (tmp_path / "app.py").write_text(EVERY_ROOM_OF_OURS)

    compile_project(tmp_path, "0.18", server=["app:server"])

    assert "helm: -1 | 0 | 1;" in (tmp_path / "naval.ts").read_text()
    assert "state: RelayState;" in (tmp_path / "relayroom.ts").read_text()
