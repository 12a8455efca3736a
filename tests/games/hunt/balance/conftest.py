import os
import subprocess
import sys

import pytest

from relica.games.hunt.balance.judge import BUNDLED_CRITERIA
from tests.support.hunting import edited_content

FIRST_MAP_ONLY = ("world", r'(?s)\[\[maps\]\]\nid = "sallow_fen".*', "")
NO_CONSTANTS = ("balance", r"(?s).+", "")


@pytest.fixture
def content(tmp_path):
    """Makes an edited copy of the content. `keep` names its only criterion."""

    def make(*edits, keep=None):
        directory = edited_content(tmp_path / "content", *edits)
        if keep:
            family, name = keep.split(".")
            aims, _, criteria = BUNDLED_CRITERIA.read_text().partition("[start]")
            lines = f"[start]{criteria}".partition(f"[{family}]")[2].splitlines()
            line = next(line for line in lines if line.startswith(f"{name} = "))
            (directory / "criteria.toml").write_text(f"{aims}[{family}]\n{line}\n")
        return directory

    return make


@pytest.fixture
def small_content(content):
    """Five zones with no constants fitted, judged on their time to kill."""
    return content(FIRST_MAP_ONLY, NO_CONSTANTS, keep="kills.alone")


@pytest.fixture
def simulate():
    def run(*arguments, stderr=subprocess.PIPE):
        command = [sys.executable, "-c", "from relica.cli import main; main()", "simulate"]
        environment = {"TERM": "xterm", "PATH": os.environ["PATH"]}
        streams = {"stdout": subprocess.PIPE, "stderr": stderr}
        return subprocess.run([*command, *arguments], text=True, env=environment, **streams)

    return run
