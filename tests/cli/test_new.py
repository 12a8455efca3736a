import subprocess
import sys
import urllib.request

import pytest

from relica.cli.commands.new import TEMPLATES
from tests.support.command import run_relica
from tests.support.server import ServerProcess, clean_environment

# Only the plugin that `new` tells its user to install.
PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "pytest_asyncio.plugin")


@pytest.mark.parametrize("template", sorted(p.parent.name for p in TEMPLATES.glob("*/app.py")))
def test_a_new_project_passes_its_own_tests_and_serves(tmp_path, template):
    assert run_relica("new", "my game", "--template", template, cwd=tmp_path).returncode == 0
    project = tmp_path / "my game"
    environment = clean_environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    tested = subprocess.run(PYTEST, cwd=project, env=environment, capture_output=True, text=True)
    assert tested.returncode == 0, tested.stdout
    with ServerProcess(project, "app:server") as server:
        assert urllib.request.urlopen(f"{server.url}/healthz").status == 200


def test_new_never_overwrites(tmp_path):
    (tmp_path / "app.py").write_text("mine")
    refused = run_relica("new", ".", cwd=tmp_path)
    assert refused.stderr == "relica: app.py exists already; choose another folder\n"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_unknown_template_is_answered_with_the_known_ones(tmp_path):
    refused = run_relica("new", "game", "--template", "../commands", cwd=tmp_path)
    assert refused.returncode == 1 and "choose from chat, idle" in refused.stderr
