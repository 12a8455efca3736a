import re
import resource
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

from relica.errors import SetupError
from relica.settings import Settings, resolve
from tests.support.command import run_relica
from tests.support.server import RELICA, ServerProcess, clean_environment

GAME = "tests.server.game:server"


def complaint(directory, *arguments):
    done = run_relica("serve", *arguments, cwd=directory)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    return line


def test_a_server_keeps_its_port_and_file_to_itself_until_it_is_killed(tmp_path):
    with ServerProcess(tmp_path, GAME) as server:
        assert f"port {server.port} is in use" in complaint(tmp_path, GAME, "--port", server.port)
        assert "another Relica server" in complaint(tmp_path, GAME, "--port", 0)

        url = server.url
        server.restart()
        with urlopen(f"{url}/healthz") as reply:
            assert reply.status == 200
        assert server.stop(signal.SIGINT) == 0
        assert server.log == f"Relica is serving on {url}\n" * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([GAME, "--db", "notes.txt"], "notes.txt is not a Relica database"),
        ([GAME, "--max-rooms", "-1"], "--max-rooms cannot be -1"),
        (["tests.server.game:Echo"], "not a relica.Server"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, arguments, message):
    (tmp_path / "notes.txt").write_text("a shopping list, not a database")

    assert message in complaint(tmp_path, *arguments, "--port", 0)


def test_a_missing_extension_is_a_loud_error(tmp_path):
    code = "import sys; sys.modules['relica._core.delta'] = None; import relica.cli as c; c.main()"

    command = [sys.executable, "-c", code, "serve", GAME, "--port", "0"]
    options = {"cwd": tmp_path, "env": clean_environment(), "timeout": 60}
    done = subprocess.run(command, capture_output=True, text=True, **options)

    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and "the compiled engine is missing" in line


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_limit_on_open_files_is_raised(tmp_path):
    lowered = ("sh", "-c", 'ulimit -Sn 256; exec "$@"', "sh", *RELICA, "serve")
    with ServerProcess(tmp_path, GAME, command=lowered) as server:
        limits = Path(f"/proc/{server.process.pid}/limits").read_text()

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    assert re.search(rf"Max open files +{hard} ", limits)


def test_a_flag_beats_a_variable_which_beats_the_code():
    variables = {"RELICA_PORT": "2", "RELICA_SPEED": " 2.5 ", "RELICA_MAX_ROOMS": ""}
    settings = resolve(Settings(port=1, speed=1, max_rooms=1), {"port": 3, "db": None}, variables)

    assert settings == Settings(port=3, speed=2.5, max_rooms=1)


@pytest.mark.parametrize("text", ["fast", "0", "-1", "nan", "inf"])
def test_a_bad_variable_is_named(text):
    with pytest.raises(SetupError, match=f"RELICA_SPEED cannot be '{text}'"):
        resolve(Settings(), {}, {"RELICA_SPEED": text})
