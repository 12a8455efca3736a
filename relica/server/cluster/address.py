"""Where a process listens for the others."""

import ipaddress
import socket
from typing import NamedTuple, Self

from relica.server.listening import listen
from relica.settings import Settings


class PeerAddress(NamedTuple):
    process_id: str
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        process_id, _, place = text.partition("@")
        host, _, port = place.rpartition(":")
        return cls(process_id, host, int(port or 0))

    def __str__(self) -> str:
        return f"{self.process_id}@{self.host}:{self.port}"


def listen_for_peers(
    settings: Settings, public: socket.socket, towards_database: str | None, worker: int
) -> socket.socket:
    """Every machine reaches the database, so that network is the likeliest to join them all."""
    serving_on = ipaddress.ip_address(public.getsockname()[0])
    named = None if serving_on.is_loopback or serving_on.is_unspecified else str(serving_on)
    host = settings.peer_host or named or towards_database or "127.0.0.1"
    return listen(host, settings.peer_port and settings.peer_port + worker, flag="--peer-port")
