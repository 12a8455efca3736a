"""Relica as users get it: built from a clean copy, and run far from the checkout.

Compiling dominates, so there are two builds, and both borrow this environment's libraries. Under
`make` with ccache, C that the checkout's build has met is not compiled again. Else it is at -O0.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import pytest

from relica.games import hunt
from tests.support.programs import require_program
from tests.support.server import ROOT, ServerProcess, clean_environment

pytestmark = pytest.mark.timeout(900)

ISOLATED = {"PYTHONPATH": ""}
COMPILER = {"CC": "ccache cc"} if "CCACHE_DIR" in os.environ else {"CFLAGS": "-O0"}
BUILDING = {**COMPILER, "npm_config_prefer_offline": "true"}


def run(*command, cwd, **variables):
    environment = clean_environment(**{**ISOLATED, **BUILDING, **variables})
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def clone_into(folder):
    """The working tree as a fresh clone would have it."""
    git = require_program("git")
    listing = run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


@pytest.fixture
def clone(tmp_path):
    return clone_into(tmp_path / "clone")


@pytest.fixture(scope="module")
def path_without_npm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for directory in filter(Path.is_dir, map(Path, os.get_exec_path())):
        for program in directory.iterdir():
            if program.name not in ("npm", "node") and not (folder / program.name).is_symlink():
                (folder / program.name).symlink_to(program)
    return str(folder)


def fetch(server, path):
    with urlopen(f"{server.url}/{path}") as response:
        return response.read()


class Install:
    def __init__(self, directory, requirement):
        self.directory = directory
        venv.create(directory / "venv", symlinks=True)
        self.command = directory / "venv/bin/relica"
        pip = (sys.executable, "-m", "pip", "--python", directory / "venv/bin/python")
        run(*pip, "install", "--no-deps", "--no-compile", requirement, cwd=directory)
        (packages,) = directory.glob("venv/lib/*/site-packages")
        (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        self.package = packages / "relica"

    def check_files(self, clone):
        source = clone / "relica"
        wanted = {file.relative_to(source) for file in source.rglob("*") if file.is_file()}
        assert {Path("py.typed"), Path("games/hunt/content/world.toml")} <= wanted
        assert {name for name in wanted if not (self.package / name).exists()} == set()
        assert len(self.extensions()) == len(list(source.rglob("*.pyx")))

    def check_serving(self):
        serve = (self.command, "serve")
        with ServerProcess(self.directory, env=ISOLATED, command=serve) as server:
            get = partial(fetch, server)
            assert json.loads(get("api/probe"))["hash"] == hunt.probe()
            for page in ("", "probe"):
                assert get(re.search(r'src="(assets/\S+\.js)"', get(page).decode())[1])
            (wasm,) = self.package.glob("server/static/assets/*/*.wasm")
            assert get(f"assets/{wasm.parent.name}/{wasm.name}").startswith(b"\0asm")

    def check_new_game(self):
        run(self.command, "new", "mine", "--template", "idle", cwd=self.directory)
        serve = (self.command, "serve", "app:server")
        with ServerProcess(self.directory / "mine", env=ISOLATED, command=serve) as server:
            assert b"relica-client.js" in fetch(server, "")
            assert fetch(server, "page.js")
            assert b"relica.command" in fetch(server, "relica-client.js")

    def extensions(self):
        return sorted(self.package.rglob("*.so"))

    def serve_without(self, file):
        file.rename(aside := file.with_suffix(".aside"))
        command = (self.command, "serve", "--port", "0")
        options = {"cwd": self.directory, "env": clean_environment(**ISOLATED), "timeout": 60}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        aside.rename(file)
        return done


def build_sdist(clone, **variables):
    log = run(sys.executable, "-m", "build", "--sdist", "--no-isolation", cwd=clone, **variables)
    (sdist,) = clone.glob("dist/*.tar.gz")
    return sdist, log


@pytest.fixture(scope="module")
def installed(tmp_path_factory, path_without_npm):
    """An `Install` of the sdist's wheel. The clone that it came from is in its directory."""
    require_program("npm")
    directory = tmp_path_factory.mktemp("installed")
    sdist, _ = build_sdist(clone_into(directory / "clone"))
    # What `pip install SDIST` does, with a stop at the wheel.
    pip_wheel = (sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation")
    run(*pip_wheel, "--no-cache-dir", sdist, cwd=directory, PATH=path_without_npm)
    (wheel,) = directory.glob("*.whl")
    return Install(directory, wheel)


def test_a_git_install_serves_the_pages_on_the_compiled_engine(clone, tmp_path):
    require_program("npm")
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
        run("git", *step, cwd=clone)

    install = Install(tmp_path, f"git+{clone.as_uri()}")

    install.check_files(clone)
    install.check_serving()
    install.check_new_game()


def test_an_sdist_needs_no_npm_and_its_wheel_serves_only_when_whole(installed):
    installed.check_files(installed.directory / "clone")
    installed.check_serving()
    installed.check_new_game()
    for extension in installed.extensions():
        done = installed.serve_without(extension)
        assert done.returncode == 1
        assert f".{extension.name.partition('.')[0]}'" in done.stderr.splitlines()[-1]


def test_a_new_game_is_built_checked_and_served(installed):
    relica, game = installed.command, installed.directory / "game"
    run(relica, "new", game, "--template", "idle", cwd=installed.directory)

    assert "Built Mine" in run(relica, "build", "app", "--optimize", "0", cwd=game, CC="cc")
    checked = run(relica, "check", "app:server", "--seeds", "1", cwd=game)
    with ServerProcess(game, "app:server", env=ISOLATED, command=(relica, "serve")) as server:
        assert urlopen(f"{server.url}/healthz").status == 200

    assert "ok    the build plays as its source does" in checked
    assert "Mine runs built\n" in server.log


def test_a_build_without_npm_succeeds_and_says_what_it_left_out(clone, path_without_npm):
    sdist, log = build_sdist(clone, PATH=path_without_npm)

    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert "the pages are not built" in log
    assert "relica/server/static" not in names
    assert {"web/.npmrc", "web/package-lock.json", "web/probe/index.html"} <= names


def test_a_build_whose_pages_fail_fails(clone):
    require_program("npm")
    (clone / "web/package.json").write_text("{")

    with pytest.raises(AssertionError, match="the pages cannot be built"):
        build_sdist(clone)
    assert not list(clone.glob("dist/*"))
