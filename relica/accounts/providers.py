"""How a game describes the sites at which its players may sign in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from relica.accounts.validation import is_loopback
from relica.errors import SetupError


@dataclass(frozen=True)
class Identity:
    """Who a provider says that someone is."""

    id: str
    """The provider's own, which never changes or passes to another person."""
    name: str | None = None
    email: str | None = None
    email_verified: bool = False
    """Whether the provider has checked the email. If not, it is ignored."""


@dataclass(frozen=True, kw_only=True)
class OpenIDProvider:
    """An OpenID Connect provider, whose addresses and keys are discovered from its `issuer`."""

    issuer: str
    client_id: str
    client_secret: str = field(default="", repr=False)
    scope: str = "openid email profile"

    def __post_init__(self) -> None:
        check_encrypted(self.issuer)
        if "openid" not in self.scope.split():
            raise SetupError("an OpenID Connect provider's scope must include openid")


@dataclass(frozen=True, kw_only=True)
class OAuthProvider:
    """A plain OAuth 2 provider. `read_user` is given the JSON at `user_url`."""

    authorize_url: str
    token_url: str
    user_url: str
    read_user: Callable[[Mapping[str, Any]], Identity]
    client_id: str
    client_secret: str = field(default="", repr=False)
    scope: str = ""

    def __post_init__(self) -> None:
        for url in (self.authorize_url, self.token_url, self.user_url):
            check_encrypted(url)


Provider = OpenIDProvider | OAuthProvider


def discord(*, client_id: str, client_secret: str) -> OAuthProvider:
    """The provider for signing in with Discord."""
    return OAuthProvider(
        authorize_url="https://discord.com/oauth2/authorize",
        token_url="https://discord.com/api/oauth2/token",
        user_url="https://discord.com/api/v10/users/@me",
        read_user=_discord_user,
        client_id=client_id,
        client_secret=client_secret,
        scope="identify email",
    )


def _discord_user(user: Mapping[str, Any]) -> Identity:
    name = user.get("global_name") or user.get("username")
    return Identity(user["id"], name, user.get("email"), user.get("verified") is True)


def check_encrypted(url: str) -> None:
    parts = urlsplit(url)
    if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(parts.hostname)):
        raise SetupError(f"a provider's address must begin with https://, unlike {url!r}")
