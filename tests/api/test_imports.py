"""No files import each other in a circle, not even inside a function, for types or in Cython."""

import re
from graphlib import CycleError, TopologicalSorter

import grimp
import pytest

from tests.support.server import ROOT

IMPORT = re.compile(r"^ *(?:from (\S+) )?c?import (\([^)]*\)|.*)", re.MULTILINE)


def circle_in(imports):
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def imported_by(source):
    """By its text, since grimp reads no Cython. Some of the names are not those of modules."""
    found = set()
    for origin, listed in IMPORT.findall(source):
        names = re.findall(r"[\w.]+", re.sub(r"#.*| as \w+", "", listed))
        found.update([origin, *(f"{origin}.{name}" for name in names)] if origin else names)
    return found


@pytest.fixture(scope="module")
def compiled_imports():
    imports = {}
    for file in (ROOT / "relica/_core").rglob("*"):
        if file.suffix in (".pyx", ".pxd", ".pyi"):
            module = ".".join(file.relative_to(ROOT).with_suffix("").parts)
            imports.setdefault(module, set()).update(imported_by(file.read_text()) - {module})
    return imports


def test_there_is_no_circle_and_one_would_be_found():
    graph = grimp.build_graph("relica", "load", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert circle_in(imports) is None

    imports["relica.rooms.client"].add("relica.rooms.room")
    assert "relica.rooms.room" in circle_in(imports)


@pytest.mark.parametrize(
    "line",
    [
        "from relica._core.schema.nodes cimport Node",
        "from relica._core.schema cimport (\n    buffer,\n    nodes as others,\n)",
        "cimport relica._core.schema.nodes",
        "    from relica._core.schema.nodes import Node",
    ],
)
def test_compiled_code_has_no_circle_and_one_would_be_found(compiled_imports, line):
    assert circle_in(compiled_imports) is None

    kinds = "relica._core.schema.kinds"
    assert kinds in circle_in({**compiled_imports, kinds: imported_by(line)})


def test_compiled_code_imports_nothing_else_of_relicas(compiled_imports):
    """So no circle passes through both Python and Cython. A relative import would go unseen."""
    names = set().union(*compiled_imports.values())
    assert [name for name in names if re.match(r"\.|relica\b(?!\._core)", name)] == []
