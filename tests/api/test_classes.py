"""Every class says what it is for. Ruff holds this for neither private nor Cython classes."""

import re

from tests.support.server import ROOT

WITHOUT_A_DOCSTRING = re.compile(r'^ *(?:cdef )?class (\w+)(?:\([^:]*\))?:.*\n(?! *""")', re.M)


def test_every_class_has_a_docstring():
    sources = [*(ROOT / "relica").rglob("*.py"), *(ROOT / "relica").rglob("*.pyx")]
    bare = [
        (str(file.relative_to(ROOT)), name)
        for file in sources
        for name in WITHOUT_A_DOCSTRING.findall(file.read_text())
    ]
    assert bare == []
    assert WITHOUT_A_DOCSTRING.findall("cdef class _Bare(list):\n    pass\n") == ["_Bare"]
