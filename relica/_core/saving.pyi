from typing import Any

def encode_state(
    state: Any, fixed_dict: type | None = None, fixed_list: type | None = None
) -> bytes | None: ...
