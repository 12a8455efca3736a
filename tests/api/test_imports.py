"""No files import each other in a circle, not even inside a function or for types."""

from graphlib import CycleError, TopologicalSorter

import grimp


def circle_in(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_there_is_no_circle_and_one_would_be_found():
    graph = grimp.build_graph("relica", "load", cache_dir=None)
    assert circle_in(graph) is None

    graph.add_import(importer="relica.rooms.client", imported="relica.rooms.room")
    assert "relica.rooms.room" in circle_in(graph)
