"""Stands in for the rules in an extension module, whose code cannot be read."""

import hashlib
import re
import sys
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

_TOKEN = re.compile(
    r"""(?P<comment>\#(?![ ]*cython:).*)|(?P<indent>\n[ \t]*)"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S"""
)
_DOCSTRING = re.compile(r'^ *"""(?:(?!""")[\s\S])*""" *$', re.MULTILINE)
_INCLUDED = re.compile(r"^\s*(?:from\s+([\w.]+)\s+cimport|cimport\s+([\w.]+))", re.MULTILINE)


def compiled_rules(module_name: object) -> str:
    """A digest of an extension's sources, or of its binary if they are not beside it.

    It is empty for a module that is not compiled.
    """
    module = sys.modules.get(module_name) if isinstance(module_name, str) else None
    file = vars(module).get("__file__") if module else None
    is_compiled = isinstance(file, str) and file.endswith(tuple(EXTENSION_SUFFIXES))
    return _digest(file) if is_compiled else ""


@cache
def _digest(file: str) -> str:
    binary = Path(file)
    stem = binary.name.partition(".")[0]
    pending = _sources(binary.parent, stem)
    if not pending:
        return hashlib.sha256(binary.read_bytes()).hexdigest()
    texts = []
    for path in pending:
        text, included = _read(path)
        texts.append(text)
        for name in included:
            pending += [each for each in _sources(binary.parent, name) if each not in pending]
    return hashlib.sha256("\0".join(sorted(texts)).encode()).hexdigest()


def _sources(folder: Path, stem: str) -> list[Path]:
    paths = (folder / f"{stem}{suffix}" for suffix in (".pyx", ".pxd", ".py"))
    return [path for path in paths if path.exists()]


@cache
def _read(path: Path) -> tuple[str, list[str]]:
    """Its words without comments and layout, and the modules that it cimports."""
    text = path.read_text(encoding="utf-8", errors="replace")
    words, depth, indent = [], 0, ""
    for token in _TOKEN.finditer(_DOCSTRING.sub(_unless_c, text)):
        word = token[0]
        if token.lastgroup == "indent":
            indent = "" if depth else word
        elif token.lastgroup is None:
            depth += (word in "([{") - (word in ")]}")
            words.append(indent + word)
            indent = ""
    included = [(first or second).rpartition(".")[2] for first, second in _INCLUDED.findall(text)]
    return " ".join(words), included


def _unless_c(docstring: re.Match[str]) -> str:
    """The string that opens a `cdef extern` block is C code."""
    before = docstring.string[: docstring.start()].rstrip().rpartition("\n")[2]
    return docstring[0] if "cdef extern" in before else ""
