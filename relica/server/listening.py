"""The listening socket."""

import errno
import os
import socket

from relica.errors import SetupError

BACKLOG = 4096  # After a restart, every client comes back at once.


def listen(host: str, port: int, shared: bool = False, flag: str = "--port") -> socket.socket:
    """The kernel spreads connections over the sockets that share a port."""
    host = host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        return socket.create_server(
            address, family=family, backlog=BACKLOG, reuse_port=shared, dualstack_ipv6=host == "::"
        )
    except (socket.gaierror, UnicodeError):
        raise SetupError(f"cannot listen on {host!r}: it is not a host name or address") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(f"port {port} is in use on {host}; pick another with {flag}") from None
        cause = os.strerror(error.errno) if error.errno else error
        raise SetupError(f"cannot listen on {host} port {port}: {cause}") from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
