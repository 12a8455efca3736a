"""The client package as users get it: packed, and installed far from the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import absent, require_program
from tests.support.server import ROOT, ServerProcess

FILES = Path(__file__).with_name("client")
TSC = ROOT / "web/node_modules/.bin/tsc"


def run(*command, cwd, **variables):
    options = {"cwd": cwd, "env": {**os.environ, **variables}, "timeout": 200}
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    npm, folder = require_program("npm"), tmp_path_factory.mktemp("page")
    if not TSC.exists():
        absent("TypeScript is not installed; run `npm ci` in web/")
    run(npm, "pack", "--pack-destination", folder, cwd=ROOT / "web/client")
    (folder / "package.json").write_text('{"type": "module"}')
    quietly = ("--prefer-offline", "--ignore-scripts", "--no-audit", "--omit=optional")
    run(npm, "install", *quietly, *folder.glob("*.tgz"), cwd=folder)
    return shutil.copytree(FILES, folder, dirs_exist_ok=True)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ServerProcess(
        tmp_path_factory.mktemp("server"), "tests.web.client.game:server"
    ) as process:
        yield process


def test_the_manuals_examples_compile_and_run_and_wrong_types_do_not_compile(project, server):
    manual = (ROOT / "docs/reference/client.md").read_text()
    source = "\n".join(re.findall(r"^```ts\n(.*?)^```", manual, re.MULTILINE | re.DOTALL))
    (project / "manual.ts").write_text(source.replace("2567", str(server.port)))
    flags = ("--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022")
    run(TSC, *flags, "manual.ts", "types.ts", cwd=project)

    printed = run(require_program("node"), "manual.js", cwd=project).splitlines()
    assert {"picks: 1", "ended", "playing 1", "hello"} <= set(printed)


def test_it_plays_every_kind_of_room_over_a_link_that_breaks(project, server):
    run(require_program("node"), "play.js", cwd=project, PORT=str(server.port))
