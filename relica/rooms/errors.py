from typing import Any


class MatchmakeError(Exception):
    """A join that is refused. Raise it from a hook to choose the code that the client sees."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = int(code)

    @property
    def status(self) -> int:
        """The HTTP status. Clients from 0.17 take anything under 400 for success."""
        return self.code if 400 <= self.code < 600 else 500

    def reply(self) -> dict[str, Any]:
        return {"code": self.code, "error": str(self)}
