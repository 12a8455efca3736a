"""The listening sockets: one for clients, and one for the other processes."""

import errno
import ipaddress
import os
import socket
from contextlib import ExitStack

from relica.errors import SetupError
from relica.settings import Settings

BACKLOG = 4096  # After a restart, every client comes back at once.


def listen(host: str, port: int, shared: bool = False, flag: str = "--port") -> socket.socket:
    """A shared port is only bound, since the kernel sends a share to all that listen on it."""
    host = host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        with ExitStack() as on_failure:
            # asyncio turns Nagle's delay off only for a socket that names its protocol.
            listener = on_failure.enter_context(socket.socket(family, proto=socket.IPPROTO_TCP))
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, shared)
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            if family == socket.AF_INET6:
                listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, host != "::")
            listener.bind(address)
            if not shared:
                listener.listen(BACKLOG)
            on_failure.pop_all()
        return listener
    except (socket.gaierror, UnicodeError):
        raise SetupError(f"cannot listen on {host!r}: it is not a host name or address") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(f"port {port} is in use on {host}; pick another with {flag}") from None
        cause = os.strerror(error.errno) if error.errno else error
        raise SetupError(f"cannot listen on {host} port {port}: {cause}") from None


def listen_for_peers(
    settings: Settings, public: socket.socket, towards_database: str | None, worker: int
) -> socket.socket:
    """Every machine reaches the database, so that network is the likeliest to join them all."""
    serving_on = ipaddress.ip_address(public.getsockname()[0])
    named = None if serving_on.is_loopback or serving_on.is_unspecified else str(serving_on)
    host = settings.peer_host or named or towards_database or "127.0.0.1"
    return listen(host, settings.peer_port and settings.peer_port + worker, flag="--peer-port")


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
