"""What the operator's answers have in common."""

from typing import Annotated, Any

import msgspec

PAGE_ROWS = 50

Key = Annotated[str, msgspec.Meta(max_length=200, pattern=r"\A[^\x00]*\Z")]
"""Text from a query string that a database can compare."""


def without_dice(snapshot: bytes) -> Any:
    """A simulation's state but for its generators, whose words would foretell every roll."""
    return _hide(msgspec.json.decode(snapshot))


def _hide(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: "(hidden)" if key == "rng" or key.endswith("_rng") else _hide(member)
            for key, member in value.items()
        }
    if isinstance(value, int) and abs(value) >= 2**53:  # The page's JavaScript would round it.
        return str(value)
    return list(map(_hide, value)) if isinstance(value, list) else value


def plain(value: object) -> Any:
    """A game's own data, in which anything that JSON lacks is shown as its repr."""
    try:
        return msgspec.to_builtins(value, enc_hook=repr, str_keys=True)
    except (TypeError, RecursionError):
        return repr(value)
