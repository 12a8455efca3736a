"""What pages at other origins may do: read replies, and act with the browser's own credentials."""

from aiohttp import hdrs, web
from multidict import CIMultiDict, CIMultiDictProxy

from relica.server.auth.public_url import origin_of
from relica.server.limits import comma_separated
from relica.settings import Settings

# A browser adds these by itself, as it does cookies.
_AMBIENT_SCHEMES = ("basic", "digest", "negotiate", "ntlm")


class OtherSites:
    """`*` lets any page call the server, but only our own and named ones bring cookies."""

    def __init__(self, settings: Settings) -> None:
        self._allowed = {entry.rstrip("/") for entry in comma_separated(settings.origins.lower())}
        self._trusted = (self._allowed | {origin_of(settings.public_url)}) - {"*"}

    def screen(self, headers: CIMultiDictProxy[str]) -> CIMultiDictProxy[str]:
        """The headers that a game may see: the same object, unless some must be hidden.

        Refusing the request instead would shut out the SDKs, which send any cookie of the host.
        """
        origin = headers.get(hdrs.ORIGIN)
        if origin is None:
            return headers
        scheme = headers.get(hdrs.AUTHORIZATION, "").partition(" ")[0].lower()
        ambient = [hdrs.COOKIE] if hdrs.COOKIE in headers else []
        ambient += [hdrs.AUTHORIZATION] if scheme in _AMBIENT_SCHEMES else []
        if not ambient or origin in self._trusted or _is_same_origin(origin, headers):
            return headers
        screened = CIMultiDict(headers)
        for name in ambient:
            del screened[name]
        return CIMultiDictProxy(screened)

    async def add_cors_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        """The SDKs send credentials, for which browsers want the origin echoed rather than `*`."""
        origin = request.headers.get(hdrs.ORIGIN)
        if origin is None or not origin.isascii():
            return
        response.headers.add(hdrs.VARY, hdrs.ORIGIN)
        if "*" in self._allowed or origin in self._allowed:
            response.headers.setdefault(hdrs.ACCESS_CONTROL_ALLOW_ORIGIN, origin)
            response.headers.setdefault(hdrs.ACCESS_CONTROL_ALLOW_CREDENTIALS, "true")


def _is_same_origin(origin: str, headers: CIMultiDictProxy[str]) -> bool:
    """The browser's word, where it gives it, holds behind a proxy that rewrites `Host`."""
    if site := headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    return origin.partition("://")[2] == headers.get(hdrs.HOST)
