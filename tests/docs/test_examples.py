"""The Python in the manual runs, and its links lead somewhere."""

import re
import subprocess
import sys

import pytest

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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_project_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_tutorials_commands_succeed(tmp_path):
    (tmp_path / "app.py").write_text("\n\n".join(examples(ROOT / "docs/tutorial.md")))
    with ServerProcess(tmp_path, "app:server", "--speed", "10"):
        for command in (
            [*RELICA, "check", "app:Orchard"],
            [*RELICA, "audit", "app:server"],
            [sys.executable, "-m", "pytest", "--asyncio-mode=auto", "app.py"],
        ):
            subprocess.run(command, cwd=tmp_path, env=clean_environment(), check=True)
