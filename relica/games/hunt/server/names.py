"""Heroes' names, as people type and paste them."""

import unicodedata

from relica.games.hunt.constants import MAX_NAME_BYTES
from relica.sim import Refused

MAX_NAME_LENGTH = 24

_JOINERS = "\u200c\u200d"  # Invisible, but Persian, Indic scripts and emoji are spelt with them.


def clean_name(typed: str) -> str:
    if any(unicodedata.category(character) == "Cc" for character in typed.strip()):
        raise Refused("invalid", "a name cannot have control characters")
    visible = "".join(c for c in typed if c in _JOINERS or unicodedata.category(c) != "Cf")
    name = unicodedata.normalize("NFC", " ".join(visible.split()))
    if not any(unicodedata.category(character)[0] in "LNPS" for character in name):
        raise Refused("invalid", "a name needs at least one letter, digit or symbol")
    if len(name) > MAX_NAME_LENGTH or len(name.encode()) > MAX_NAME_BYTES:
        limit = f"{MAX_NAME_LENGTH} characters and {MAX_NAME_BYTES} bytes"
        raise Refused("invalid", f"a name has at most {limit}")
    return name
