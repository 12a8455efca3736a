from typing import Any, Self


class MatchmakeError(Exception):
    """A join that is refused. Raise it from a hook to choose the code that the client sees."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = int(code)

    @classmethod
    def wrap(cls, error: Exception, code: int) -> Self:
        """What a client is told of `error`: its text, under `code` unless it has chosen one."""
        return error if isinstance(error, cls) else cls(code, str(error) or type(error).__name__)

    @property
    def status(self) -> int:
        """The HTTP status. Clients from 0.17 take anything under 400 for success."""
        return self.code if 400 <= self.code < 600 else 500

    def reply(self) -> dict[str, Any]:
        return {"code": self.code, "error": str(self)}


class ReconnectionExpired(Exception):
    """The client did not come back. `on_drop` need not catch it: `on_leave` follows either way."""
