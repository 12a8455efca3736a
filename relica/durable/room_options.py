"""A room's options as they are stored: JSON text, equal for rooms that take the same joins."""

import sys
from collections.abc import Mapping
from typing import Any

from msgspec import json

_MARK = "relica.private"
_PRIVATE_START = f'{{"{_MARK}":true'


def options_text(options: Mapping[str, Any], *, is_private: bool = False) -> str:
    """The mark is dropped from `options`, which a game may have passed on from a client."""
    text = json.encode(_unmarked(options), order="sorted").decode()
    if is_private:
        text = _PRIVATE_START + ("}" if text == "{}" else f",{text[1:]}")
    return sys.intern(text)


def are_private(text: str) -> bool:
    return text.startswith(_PRIVATE_START)


def options_in(text: str) -> dict[str, Any]:
    """As the game gave them."""
    return _unmarked(json.decode(text))


def _unmarked(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name != _MARK}
