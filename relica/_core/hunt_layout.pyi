from typing import Any, final

@final
class Tables:
    def __init__(self, source: Any) -> None: ...
