"""A sign-in at a provider, from the opening of its pop-up to the provider's answer."""

import hmac
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import jwt
import msgspec

from relica.accounts.providers import Identity, Provider
from relica.accounts.tokens import ALGORITHM
from relica.sim import Refused

log = logging.getLogger("relica.accounts")

POPUP_SECONDS = 600

_AUDIENCE = "relica:popup"


class Popup(msgspec.Struct, frozen=True):
    """What the browser keeps meanwhile, signed, so that any process can take the answer."""

    provider: str
    opener: str
    """The origin of the page that is to get the token."""
    token: str | None
    callback_url: str
    state: str
    code_verifier: str
    nonce: str = ""


class Popups:
    """Begins and finishes sign-ins at the game's providers."""

    def __init__(self, providers: Mapping[str, Provider], keys: Sequence[str]) -> None:
        self._keys = [key.encode() for key in keys]
        self._clients = {}
        for name, provider in providers.items():
            from relica.accounts.oauth import ProviderClient  # Large, so only where it is used.

            self._clients[name] = ProviderClient(name, provider)

    @property
    def providers(self) -> list[str]:
        return list(self._clients)

    async def begin(self, name: str, site: str, opener: str, token: str | None) -> tuple[str, str]:
        """The provider's address, and a sealed `Popup`."""
        self._check_known(name)
        callback_url = f"{site}/auth/provider/{name}/callback"
        with _asking(name):
            begun = await self._clients[name].begin(callback_url)
        url = begun.pop("url")
        popup = msgspec.to_builtins(Popup(name, opener, token, callback_url, **begun))
        claims = {**popup, "aud": _AUDIENCE, "exp": int(time.time()) + POPUP_SECONDS}
        return url, jwt.encode(claims, self._keys[0], ALGORITHM)

    def unseal(self, sealed: str) -> Popup:
        for key in self._keys if sealed.isascii() else ():
            with suppress(jwt.InvalidTokenError):
                claims = jwt.decode(sealed, key, [ALGORITHM], audience=_AUDIENCE)
                return msgspec.convert(claims, Popup)
        text = "this sign-in took too long, or began at another address or in another browser"
        raise Refused("invalid", text)

    async def finish(self, popup: Popup, name: str, answer: Mapping[str, str]) -> Identity:
        state = answer.get("state", "").encode(errors="replace")
        if name != popup.provider or not hmac.compare_digest(state, popup.state.encode()):
            raise Refused("invalid", "this answer belongs to another sign-in")
        self._check_known(name)
        if answer.get("error") == "access_denied":
            raise Refused("access_denied", f"the sign-in was declined at {name}")
        with _asking(name):
            if "code" not in answer:
                raise ValueError(f"it answered {answer.get('error', '')[:100]}")
            identity = await self._clients[name].finish(
                popup.callback_url, answer["code"], popup.code_verifier, popup.nonce
            )
            if not (identity.id and str(identity.id).isprintable()):
                raise ValueError("it gave no usable id")
        return identity

    def _check_known(self, name: str) -> None:
        if name not in self._clients:
            raise Refused("not_found", f"this game has no provider named {name[:64]!r}")


@contextmanager
def _asking(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.error("signing in with %s failed: %r", name, error)
        raise Refused("provider_failed", f"signing in with {name} failed; try again") from None
