import subprocess
import sys
import urllib.request

import pytest

from relica.cli.commands.new import TEMPLATES
from tests.support.server import RELICA, SERVE, ServerProcess, clean_environment


def run(directory, *command):
    return subprocess.run(
        command, cwd=directory, env=clean_environment(), capture_output=True, text=True
    )


@pytest.mark.parametrize("template", sorted(p.parent.name for p in TEMPLATES.glob("*/app.py")))
def test_a_new_project_passes_its_own_tests_and_serves(tmp_path, template):
    assert run(tmp_path, *RELICA, "new", "my game", "--template", template).returncode == 0
    project = tmp_path / "my game"
    tested = run(project, sys.executable, "-m", "pytest", "-q")
    assert tested.returncode == 0, tested.stdout
    with ServerProcess(project, "app:server", command=SERVE) as server:
        assert urllib.request.urlopen(f"{server.url}/healthz").status == 200


def test_new_never_overwrites(tmp_path):
    (tmp_path / "app.py").write_text("mine")
    refused = run(tmp_path, *RELICA, "new", ".")
    assert refused.stderr == "relica: app.py exists already; choose another folder\n"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_unknown_template_is_answered_with_the_known_ones(tmp_path):
    refused = run(tmp_path, *RELICA, "new", "game", "--template", "../commands")
    assert refused.returncode == 1 and "choose from chat, idle" in refused.stderr
