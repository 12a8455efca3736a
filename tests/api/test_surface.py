"""docs/api/index.md is the list of what is public."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from importlib import import_module

import pytest

from tests.support.server import ROOT

# These have an `__all__` only so that Relica's own packages can import through them.
INTERNAL = {"relica.testing.determinism"}


def listed_names():
    names = defaultdict(list)
    page = (ROOT / "docs/api/index.md").read_text()
    for module, cell in re.findall(r"^\| `([\w.]+)` \|(.*?)\|", page, re.MULTILINE):
        names[module] += re.findall(r"`(\w+)`", cell)
    return dict(names)


PUBLIC = listed_names()


def test_every_module_that_exports_names_is_on_the_page():
    exporting = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for file in (ROOT / "relica").rglob("*.py")
        if re.search(r"^__all__", file.read_text(), re.MULTILINE)
    }
    assert exporting - INTERNAL == set(PUBLIC)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_module_exports_just_what_the_page_lists(name):
    module = import_module(name)
    assert sorted(module.__all__) == sorted(PUBLIC[name])
    assert [each for each in module.__all__ if not hasattr(module, each)] == []
    assert set(module.__all__) <= set(dir(module))


def test_every_public_name_is_on_a_page_of_the_api_reference():
    pages = "".join(page.read_text() for page in (ROOT / "docs/api").glob("*.md"))
    shown = set(re.findall(r"^::: (\S+)", pages, re.MULTILINE))
    missing = [
        (module, name)
        for module, names in PUBLIC.items()
        for name in names
        if shown.isdisjoint({module, f"{module}.{name}", f"relica.{name}"})
    ]
    assert missing == []


def test_type_checkers_see_the_same_objects_as_programs_do():
    relica = import_module("relica")
    declared = {
        alias.name: getattr(import_module(node.module), alias.name)
        for node in ast.walk(ast.parse((ROOT / "relica/__init__.py").read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("relica.")
        for alias in node.names
    }
    assert declared == {name: getattr(relica, name) for name in relica.__all__}


def test_a_simulations_imports_load_no_server():
    program = "import sys; from relica import Refused; sys.exit('aiohttp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_the_manuals_and_the_templates_games_import_only_public_names():
    files = [
        ROOT / "README.md",
        *ROOT.glob("docs/**/*.md"),
        *ROOT.glob("relica/cli/templates/*/app.py"),
    ]
    imports = [
        (file.name, module, name)
        for file in files
        for module, names in re.findall(r"from (relica[\w.]*) import ([\w, ]+)", file.read_text())
        for name in re.findall(r"\w+", names)
        if not module.startswith("relica.games.")
    ]
    assert imports
    assert [each for each in imports if each[2] not in PUBLIC.get(each[1], ())] == []
