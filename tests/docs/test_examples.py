"""The Python in the manual runs. `make docs` checks its links, but not those outside docs/."""

import re
import runpy
import subprocess
import sys

import pytest

from relica.testing import boot
from tests.support.sdk import SDK_DIRECTORY, require_sdks
from tests.support.server import RELICA, ROOT, ServerProcess, clean_environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order_as_one_program(page, tmp_path):
    (tmp_path / "app.py").write_text("\n\n".join(examples(page)))
    run = subprocess.run(
        [sys.executable, "-c", "import app"],
        cwd=tmp_path,
        env=clean_environment(),
        capture_output=True,
        text=True,
    )
    assert (run.returncode, run.stderr) == (0, "")


async def test_the_readmes_game_pays_an_absent_player_across_a_restart(tmp_path):
    (tmp_path / "app.py").write_text("\n\n".join(examples(ROOT / "README.md")))
    server, db = runpy.run_path(str(tmp_path / "app.py"))["server"], tmp_path / "game.db"
    async with boot(server, frozen=True, db=db) as booted:
        miner = booted.client()
        account = (await miner.sign_in_anonymously())["id"]
        await (await miner.join_or_create("mine")).drop()
        await booted.advance(60)
    async with boot(server, frozen=True, db=db) as booted:
        await booted.advance(40)
        assert (await server.game("mine").player_of(account)).balances == {"gold": 500}


@pytest.mark.parametrize("name", ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"])
def test_links_from_outside_the_site_lead_somewhere(name):
    links = re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", (ROOT / name).read_text())
    assert links
    for path, anchor in links:
        target = ROOT / (path or name)
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_pictures_exist():
    """The site's build checks only links to pages."""
    pictures = [
        page.parent / path
        for page in PAGES
        for path in re.findall(r"!\[.*?\]\((.*?)\)", page.read_text())
    ]
    assert pictures
    assert [each for each in pictures if not each.exists()] == []


def test_the_site_lists_every_page():
    listed = re.findall(r"- (\S+\.md)$", (ROOT / "mkdocs.yml").read_text(), re.MULTILINE)
    assert sorted(ROOT / "docs" / page for page in listed) == PAGES[1:]


def test_the_tutorials_commands_succeed(tmp_path):
    (tmp_path / "app.py").write_text("\n\n".join(examples(ROOT / "docs/tutorial.md")))
    with ServerProcess(tmp_path, "app:server", "--speed", "10"):
        for command in (
            [*RELICA, "check", "app:Orchard"],
            [*RELICA, "audit", "app:server"],
            [sys.executable, "-m", "pytest", "--asyncio-mode=auto", "app.py"],
        ):
            subprocess.run(command, cwd=tmp_path, env=clean_environment(), check=True)


def test_the_tutorials_client_returns_to_its_orchard_after_a_kill(tmp_path):
    node, page = require_sdks(), ROOT / "docs/tutorial.md"
    (tmp_path / "app.py").write_text("\n\n".join(examples(page)))
    (tmp_path / "node_modules/@colyseus").mkdir(parents=True)
    (tmp_path / "node_modules/@colyseus/sdk").symlink_to(SDK_DIRECTORY / "node_modules/sdk-0.18")
    [client] = re.findall(r"^```js\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)

    def token_and_farmer(**variables):
        command, pipe = [node, tmp_path / "client.mjs"], subprocess.PIPE
        with subprocess.Popen(command, env=variables, stdout=pipe, text=True) as run:
            try:
                token = run.stdout.readline().strip().removeprefix("TOKEN=")
                harvests = (re.search(r"'apples', \d+, \d+, '(.*?)'", each) for each in run.stdout)
                return token, next(filter(None, harvests))[1]
            finally:
                run.kill()

    with ServerProcess(tmp_path, "app:server", "--speed", "50") as server:
        (tmp_path / "client.mjs").write_text(client.replace("http://127.0.0.1:2567", server.url))
        token, farmer = token_and_farmer()
        server.kill()
        server.start()
        assert token_and_farmer(TOKEN=token) == (token, farmer)
