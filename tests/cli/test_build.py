"""`relica build`, and a server that plays what it made. One project is built once."""

import shutil

import pytest

from relica.testing import GameClient
from tests.support.command import run_relica
from tests.support.programs import require_program
from tests.support.server import ServerProcess
from tests.support.waiting import eventually

RULES = """\
import os

RICHNESS = int(os.environ.get("RICHNESS", "6"))


def nugget(roll: int) -> int:
    return 1 + roll % RICHNESS
"""

PURE_RULES = RULES.replace('int(os.environ.get("RICHNESS", "6"))', "6")

APP = """\
import sys
from dataclasses import dataclass

import rules
from relica import DurableRoom, Server
from relica.server import account_id, json_response
from relica.sim import Sample, TypedSimulation


@dataclass
class Shaft:
    miner: str = ""
    curse: str = ""


class Mine(TypedSimulation):
    state: Shaft
    effects = ("gold",)

    def on_command(self, command):
        self.state.miner = command.player
        self.state.curse = command.name

    def on_tick(self) -> None:
        while self.state.curse == "hang":
            pass
        if self.state.curse == "crash":
            raise ValueError("cursed")
        if self.state.miner:
            self.emit("gold", self.state.miner, rules.nugget(self.dice.next_u32()))
        if self.tick / 2 < 0:
            self.emit("never")

    @classmethod
    def sample(cls, seed):
        return Sample(ticks=100)


class MineRoom(DurableRoom):
    simulation = Mine
    commands = {"hang": None, "crash": None}

    @classmethod
    def settle(cls, effect, payout):
        payout.credit(effect[3], "gold", effect[4])


server = Server()
server.define("mine", MineRoom)


@server.routes.get("/me")
async def me(request):
    game = server.game("mine")
    player = await game.player_of(account_id(request))
    mine = await game.simulation(player.room_id)
    return json_response({
        "gold": player.balances.get("gold", 0),
        "is_built": mine.is_built,
        "is_own_state": mine.state == Shaft(player.id, "join"),
        "compiler": [name for name in sys.modules if name.startswith(("mypy", "librt"))],
    })
"""

QUICKLY = ("--optimize", "0", "--seeds", "1")
FAST_SERVER = ("app:server", "--speed", "20", "--reward-seconds", "0.2")


def write(folder, app=APP, rules=RULES):
    require_program("cc")
    (folder / "app.py").write_text(app)
    (folder / "rules.py").write_text(rules)
    return folder


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("built"))
    return folder, run_relica("build", "app", *QUICKLY, cwd=folder)


@pytest.fixture
def project(first_build, tmp_path):
    """A copy, as a deploy would make."""
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(first_build[0], tmp_path / "copy", ignore=ignored)


async def dig(server, at_least, command=None):
    async with GameClient(server.url) as miner:
        await miner.sign_in_anonymously()
        room = await miner.join_or_create("mine")

        async def is_paid():
            return (await miner.get("/me"))["gold"] >= at_least

        await eventually(is_paid)
        seen = await miner.get("/me")
        if command:
            await room.request(command)
        return seen


def test_it_says_what_it_built_and_what_stays_slow(first_build):
    _, done = first_build
    slow, _, built = done.stdout.splitlines()
    assert done.returncode == 0
    assert slow == "slow  app.py:31, in Mine.on_tick"
    assert built.startswith("Built Mine, which plays as its source does: __relica__/app.Mine-")


async def test_a_built_server_and_one_from_source_are_one_release(project):
    with ServerProcess(project, *FAST_SERVER) as server:
        seen = await dig(server, 200)
        assert "\nMine runs built\n" in server.log
        assert (seen["is_built"], seen["is_own_state"], seen["compiler"]) == (True, True, [])

        shutil.rmtree(project / "__relica__")
        server.restart()
        assert not (await dig(server, 200))["is_built"]
        assert "Mine runs from source (not built)\n" in server.log
        assert "the source plays" not in server.log

    audit = run_relica("audit", "app:server", cwd=project)
    assert audit.returncode == 0
    assert ", 0 could not be" in audit.stdout, audit.stdout


@pytest.mark.parametrize(
    ("command", "cause", "line"),
    [
        ("crash", "ValueError: cursed", 'raise ValueError("cursed")'),
        ("hang", "Mine.on_tick was still running", 'while self.state.curse == "hang":'),
    ],
)
async def test_a_fault_pauses_a_built_room_and_names_the_games_line(project, command, cause, line):
    with ServerProcess(project, *FAST_SERVER, "--max-tick-seconds", "0.1") as server:
        await dig(server, 1, command)
        await eventually(lambda: "paused" in server.log and cause in server.log)
        assert (await dig(server, 1))["is_built"]
    assert f"in on_tick\n    {line}" in server.log


@pytest.mark.parametrize(
    ("rules", "variables"), [(RULES.replace("1 +", "2 +"), {}), (RULES, {"RICHNESS": "7"})]
)
def test_a_build_of_other_rules_is_never_run(project, rules, variables):
    with ServerProcess(write(project, rules=rules), "app:server", env=variables) as server:
        assert "\nMine runs from source (its build is out of date" in server.log


def test_a_build_outlives_an_edit_outside_the_rules_and_check_compares_it(project):
    write(project, app="# A mine.\n" + APP.replace('"/me"', '"/you"'), rules=PURE_RULES)
    done = run_relica("check", "app:Mine", "--seeds", "1", cwd=project)
    assert "ok    the build plays as its source does" in done.stdout


def test_a_damaged_build_is_passed_over(project):
    (file,) = project.glob("__relica__/app.*")
    file.write_bytes(b"damaged")
    with ServerProcess(project, "app:server") as server:
        assert "\nMine runs from source (its build cannot be loaded" in server.log


def test_a_build_that_differs_is_not_kept_and_its_first_tick_is_named(tmp_path):
    # Only compiled code has no frames of its own.
    telling = 'sys._getframe().f_code.co_name == "on_tick" and self.tick >= 7'
    write(tmp_path, app=APP.replace("self.tick / 2 < 0", telling))
    done = run_relica("build", "app:MineRoom", *QUICKLY, cwd=tmp_path)
    assert done.returncode == 1
    assert done.stdout.startswith("FAIL  seed 1, tick 7: events")
    assert list(tmp_path.glob("__relica__/app.*")) == []


def test_a_server_of_plain_rooms_has_nothing_to_build(tmp_path):
    run_relica("new", ".", "--template", "chat", cwd=tmp_path)
    done = run_relica("build", "app", cwd=tmp_path)
    assert (done.returncode, done.stdout.partition(":")[0]) == (0, "Nothing to build")


def test_a_game_whose_sample_does_not_start_is_told_so(tmp_path):
    creating = "    def on_create(self, options):\n        options['depth']\n\n    def on_command"
    write(tmp_path, app=APP.replace("    def on_command", creating))
    done = run_relica("build", "app", cwd=tmp_path)
    assert done.returncode == 1
    assert "KeyError: 'depth'\nFAIL  a build is tried on Mine.sample" in done.stdout


@pytest.mark.parametrize(
    ("target", "variables", "said"),
    [
        ("rules", {}, "rules has no simulation to build"),
        ("../app", {}, "is not a module's name"),
        ("app", {"CC": "no-such-compiler"}, "there is no no-such-compiler; install gcc"),
    ],
)
def test_what_is_missing_is_said_in_one_line(tmp_path, target, variables, said):
    done = run_relica("build", target, cwd=write(tmp_path), **variables)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert said in done.stderr
