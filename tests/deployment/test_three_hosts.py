"""The three-host run at a small size, with a short lease."""

import json
import os
import subprocess
import sys

import pytest

from load.swarm import Person
from tests.deployment.hosts import OWN_WORLD
from tests.deployment.nginx import SYSTEM_PATH
from tests.deployment.visitors import Visitor
from tests.support.programs import absent, require_program
from tests.support.server import ROOT

ROOMS = 60
LEASE_SECONDS = 2


def require_namespaces():
    for program in ("unshare", "ip", "nft", "nginx", "openssl"):
        require_program(program, SYSTEM_PATH)
    if os.geteuid() or subprocess.run([*OWN_WORLD, "true"]).returncode:
        absent("making network namespaces needs root, outside an unprivileged container")


@pytest.mark.usefixtures("postgres")  # Which skips where there is none.
def test_three_hosts_keep_every_fight_and_command_through_every_fault(tmp_path):
    require_namespaces()
    size = f"--rooms {ROOMS} --watched 9 --rounds 1 --lease-seconds {LEASE_SECONDS}".split()
    command = [sys.executable, "-m", "tests.deployment.three_hosts", *size, "--logs", tmp_path]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=400)

    assert run.returncode == 0, run.stdout + run.stderr
    *faults, books = map(json.loads, run.stdout.splitlines())
    lost_hosts = faults[:3]
    assert [lost["fault"] for lost in lost_hosts] == ["kill -9", "SIGSTOP", "partition"]
    for lost in lost_hosts:
        assert lost["watched"]
        assert lost["playing_after"] > LEASE_SECONDS / 2, "the hosts can see each other's processes"
    assert books["rooms_audited"] == ROOMS
    assert books["commands_acknowledged"] and books["commands_unanswered"] and books["messages"]


@pytest.mark.parametrize(
    ("journalled", "complaint"),
    [([False, False, True], "lost"), ([False, True, True, False, False], "twice")],
)
def test_the_run_notices_a_command_that_is_lost_or_repeated(journalled, complaint):
    visitor = Visitor(None, Person("a room"))
    visitor.acknowledged, visitor.unanswered = [False, True, False], 1
    visitor.check_against([False, True, False, True])

    with pytest.raises(AssertionError, match=complaint):
        visitor.check_against(journalled)
