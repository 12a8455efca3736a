"""The load bot, run as its users run it."""

import json
import subprocess
import sys

from tests.support.server import ROOT, clean_environment

LOAD = (sys.executable, "-m", "load")
BRIEFLY = ("--seconds", "0.5", "--warm-up", "0")
SHORT_SLEEP = ("--set", "sleep_seconds=2")


def load(*arguments, **variables):
    command = [*LOAD, *map(str, arguments)]
    environment = clean_environment(**variables)
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def figures_of(*arguments, **variables):
    done = load(*arguments, *BRIEFLY, "--json", **variables)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
