"""Where this server is, and which pages may be handed a token. No request gets to choose."""

from aiohttp import hdrs, web
from yarl import URL

from relica.accounts.validation import is_loopback
from relica.errors import SetupError
from relica.server.limits import comma_separated
from relica.settings import Settings
from relica.sim import Refused


class PublicUrl:
    """The address that goes into mail, and to which providers send players back."""

    def __init__(self, settings: Settings, listening_url: str) -> None:
        self._public = _checked(settings.public_url) if settings.public_url else None
        own = URL(listening_url)
        self._own = own if is_loopback(own.host) else own.with_host("127.0.0.1")
        self._origins = set(map(origin_of, comma_separated(settings.origins))) - {None}

    def for_request(self, request: web.Request, ip: str) -> str:
        """With no trailing slash. Only someone at this machine can do without `public_url`."""
        if self._public:
            return self._public
        if not is_loopback(ip):
            raise Refused("not_configured", "this server needs public_url for its links")
        by_name = self._own.with_host("localhost")
        return str(by_name if request.host == by_name.raw_authority else self._own)

    def opener(self, request: web.Request, site: str) -> str:
        """The origin of the page that opened a pop-up. `*` among the origins does not count."""
        own = origin_of(site)
        same_origin = request.headers.get("Sec-Fetch-Site") == "same-origin"
        origin = own if same_origin else origin_of(request.headers.get(hdrs.REFERER, ""))
        if origin is None:
            text = "open this from the game, whose page must not hide its origin as a referrer"
            raise Refused("forbidden", text)
        if origin != own and origin not in self._origins:
            text = f"pages at {origin} may not sign in here; the setting origins names who may"
            raise Refused("forbidden", text)
        return origin


def origin_of(url: str) -> str | None:
    try:
        return str(URL(url).origin())
    except ValueError:
        return None


def _checked(public_url: str) -> str:
    url = URL(public_url) if origin_of(public_url) else URL()
    if url.scheme not in ("http", "https") or url.user or url.query_string or url.fragment:
        raise SetupError(f"public_url should look like https://example.com, not {public_url!r}")
    return str(url).rstrip("/")
