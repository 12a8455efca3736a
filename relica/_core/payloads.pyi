from collections.abc import Callable
from typing import Any, final

@final
class PayloadWriter:
    def __init__(
        self,
        explain: Callable[[Any, Callable[[Any], bytes]], str],
        enlarge: Callable[[Any], Any],
        header_of: Callable[[str | int], bytes] | None = None,
    ) -> None: ...
    def payload(self, value: object) -> bytes: ...
    def message(self, message_type: str | int, payload: object = ...) -> bytes: ...
