"""Whose request this is, and how much each address may ask for."""

import ipaddress
import sys
from asyncio import get_running_loop
from functools import lru_cache
from typing import Protocol

from aiohttp import hdrs
from multidict import CIMultiDictProxy

from relica.errors import SetupError
from relica.sim import Refused

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


class RequestHead(Protocol):
    """A request of aiohttp's, or a socket's handshake."""

    @property
    def remote(self) -> str | None: ...

    @property
    def headers(self) -> CIMultiDictProxy[str]: ...


def ceiling(setting: int) -> int:
    """A limit of 0 is no limit."""
    return setting or sys.maxsize


def comma_separated(text: str) -> list[str]:
    return text.replace(",", " ").split()


@lru_cache(maxsize=4096)
def _parse(text: str) -> Address | None:
    # Some proxies append the port: 203.0.113.7:4711, or [2001:db8::7]:4711.
    if text.startswith("[") or text.count(":") == 1:
        text = text.removeprefix("[").partition("]" if text[0] == "[" else ":")[0]
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


@lru_cache(maxsize=4096)
def _canonical(text: str) -> str:
    return str(_parse(text) or "")


def household(ip: str) -> str:
    """What limits count by. One IPv6 subscriber has a whole /64."""
    return str(ipaddress.ip_network((ip, 64), strict=False)) if ":" in ip else ip


class Proxies:
    """The proxies whose word on a client's address is believed."""

    def __init__(self, trusted: str) -> None:
        networks = [] if trusted.lower() == "none" else comma_separated(trusted)
        try:
            self._networks = [ipaddress.ip_network(network, strict=False) for network in networks]
        except ValueError as error:
            raise SetupError(f"trusted_proxies: {error}") from None

    def client_ip(self, request: RequestHead) -> str:
        """The nearest hop that is not a trusted proxy. Anything before it could be made up."""
        if hdrs.X_FORWARDED_FOR not in request.headers:
            return _canonical(request.remote or "")
        address = _parse(request.remote or "")
        hops = comma_separated(",".join(request.headers.getall(hdrs.X_FORWARDED_FOR, ())))
        while hops and address and any(address in network for network in self._networks):
            earlier = _parse(hops.pop())
            if earlier is None:
                break
            address = earlier
        return str(address or "")


class PerMinute:
    """Counts by address, and forgets them all each minute so that the table stays small."""

    def __init__(self, limit: int, what: str) -> None:
        self._limit = limit
        self._what = what
        self._counts: dict[str, int] = {}
        self._forget_at = 0.0

    def spend(self, ip: str) -> None:
        if not self._limit:
            return
        now = get_running_loop().time()
        if now >= self._forget_at:
            self._counts, self._forget_at = {}, now + 60
        key = household(ip)
        count = self._counts[key] = self._counts.get(key, 0) + 1
        if count > self._limit:
            raise Refused(
                "rate_limited",
                f"more than {self._limit} {self._what} a minute from this address; "
                f"try again in {self._forget_at - now:.0f} s",
            )
