"""What the writers of every language share: names, options and the mark of a generated file."""

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

MARK = "Written by `relica codegen`. Run it again instead of editing this file."


class Sdk(StrEnum):
    """A generation of the Colyseus SDKs."""

    v16 = "0.16"
    v17 = "0.17"
    v18 = "0.18"


class Target(NamedTuple):
    """The client that the code is for."""

    sdk: Sdk
    namespace: str


class Names:
    """Gives out identifiers, none twice and none that is reserved."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)

    def take(self, wanted: str) -> str:
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted


def to_ascii(text: str) -> str:
    """`text` without its accents, and with `_` for whatever else no identifier may hold."""
    letters = unicodedata.normalize("NFKD", text)
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"\W", "_", bare, flags=re.ASCII)


def pascal_case(text: str) -> str:
    name = "".join(word[:1].upper() + word[1:] for word in to_ascii(text).split("_"))
    return name if name[:1].isalpha() else f"X{name}"


def indented(lines: Iterable[str], indent: str) -> list[str]:
    return [line and indent + line for line in lines]
