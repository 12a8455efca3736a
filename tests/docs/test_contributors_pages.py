"""The files and names that the architecture and CONTRIBUTING.md mention exist."""

import re
import tomllib

import pytest

from tests.support.server import ROOT

ARCHITECTURE = ROOT / "docs/architecture.md"
PAGES = [ARCHITECTURE, ROOT / "CONTRIBUTING.md"]


def defines(source, dotted):
    """By its text, since some of the files are Cython."""
    *owners, name = dotted.split(".")
    for owner in owners:
        body = re.search(rf"^(?:cdef )?class {owner}\b.*\n((?: .*\n|\n)*)", source, re.M)
        source = body[1] if body else ""
    indent = "    " * len(owners)
    return re.search(
        rf"^{indent}((async def|def|cdef class|class) {name}\b|{name}\b ?[:=])", source, re.M
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_name_is_defined_in_the_file_beside_it(page):
    pairs = re.findall(r"`([\w.]+)`\s+\(`([\w/.]+)`\)", page.read_text())
    assert pairs
    sources = {file: (ROOT / "relica" / file).read_text() for _, file in pairs}
    assert [(name, file) for name, file in pairs if not defines(sources[file], name)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_path_exists(page):
    paths = re.findall(r"[` ]([a-z_/]+(?:/|\w\.(?:py|pyx|pxd|md|toml|yml)))[` ]", page.read_text())
    assert paths
    found = {path for path in paths if (ROOT / path).exists() or (ROOT / "relica" / path).exists()}
    assert set(paths) - found - {"site/"} == set()


def test_the_diagram_has_the_layers_that_the_linter_holds():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    [layers] = [each["layers"] for each in contracts["contracts"] if each["type"] == "layers"]
    diagram = re.search(r"```text\n(.*?)```", ARCHITECTURE.read_text(), re.DOTALL)[1]

    drawn = [row.split("   ")[0].split() for row in diagram.splitlines() if "─" not in row]
    assert drawn == [re.findall(r"\w+", layer) for layer in layers]
