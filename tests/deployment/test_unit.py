"""deploy/relica.service, as systemd reads it."""

import configparser
import subprocess
import sys

import pytest

from relica.server.draining import ROLLING_DRAIN_SECONDS
from relica.store.pauses import PAUSED_AT_CRASHES
from tests.support.programs import require_program
from tests.support.server import ROOT

UNIT = (ROOT / "deploy/relica.service").read_text()


@pytest.fixture
def analyze(tmp_path):
    def analyze(text, *arguments):
        unit = tmp_path / "relica.service"
        unit.write_text(text.replace("/opt/game/.venv/bin/relica", sys.executable))
        command = [require_program("systemd-analyze"), *arguments, unit]
        return subprocess.run(command, capture_output=True, text=True)

    return analyze


def test_systemd_understands_every_line_of_the_unit(analyze):
    verified = analyze(UNIT, "verify")

    assert verified.returncode == 0 and "relica.service" not in verified.stderr
    assert "relica.service" in analyze(UNIT.replace("RestartSec", "RestartSecs"), "verify").stderr


def test_systemd_rates_the_unit_below_2_of_10_for_exposure(analyze):
    rated = analyze(UNIT, "security", "--offline=true", "--threshold=19")

    assert rated.returncode == 0, rated.stdout + rated.stderr


def test_the_unit_outlasts_a_deadly_room_and_a_drain():
    unit = configparser.ConfigParser()
    unit.read_string(UNIT)

    assert (unit["Service"]["Restart"], unit["Unit"]["StartLimitIntervalSec"]) == ("always", "0")
    assert f"after {PAUSED_AT_CRASHES} crashes" in UNIT
    assert int(unit["Service"]["TimeoutStopSec"]) >= ROLLING_DRAIN_SECONDS + 60
