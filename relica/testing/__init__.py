"""For a game's tests: a server in the test's own event loop, and clients that really connect."""

from relica.testing.booting import BootedServer, boot
from relica.testing.client import GameClient
from relica.testing.determinism import assert_deterministic
from relica.testing.joined import JoinedRoom, Message, ServerError

__all__ = [
    "BootedServer",
    "GameClient",
    "JoinedRoom",
    "Message",
    "ServerError",
    "assert_deterministic",
    "boot",
]
