"""The authorization-code flow with one provider, on Authlib."""

import asyncio
import ssl
from typing import Any

from authlib.integrations.base_client import BaseApp, FrameworkIntegration
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.integrations.httpx_client import AsyncOAuth2Client

from relica.accounts.providers import Identity, OAuthProvider, Provider, check_encrypted

_SECONDS = 20
_DISCOVERED = ("authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint")


class _App(AsyncOAuth2Mixin, AsyncOpenIDMixin, BaseApp):
    """Authlib's client with no web framework around it."""

    client_cls = AsyncOAuth2Client


class ProviderClient:
    """Speaks to one provider. Its methods raise whatever goes wrong there."""

    def __init__(self, name: str, provider: Provider) -> None:
        self._provider = provider
        places: dict[str, Any]
        if isinstance(provider, OAuthProvider):
            places = {
                "authorize_url": provider.authorize_url,
                "access_token_url": provider.token_url,
            }
        else:
            discovery = f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration"
            places = {"server_metadata_url": discovery}
        self._app = _App(
            FrameworkIntegration(name),
            name,
            client_id=provider.client_id,
            client_secret=provider.client_secret or None,
            client_kwargs={
                "scope": provider.scope or None,
                "code_challenge_method": "S256",
                "timeout": _SECONDS,
                "verify": ssl.create_default_context(),  # Or each request would load one.
            },
            **places,
        )

    async def begin(self, callback_url: str) -> dict[str, str]:
        """The `url` to send the player to, and the `state`, `code_verifier` and `nonce` to keep."""
        async with asyncio.timeout(_SECONDS):
            await self._discover()
            return await self._app.create_authorization_url(callback_url)

    async def finish(self, callback_url: str, code: str, verifier: str, nonce: str) -> Identity:
        async with asyncio.timeout(_SECONDS):
            await self._discover()
            token = await self._app.fetch_access_token(
                callback_url, code=code, code_verifier=verifier
            )
            if not isinstance(self._provider, OAuthProvider):
                return await self._openid_identity(token, nonce)
            reply = await self._app.request("GET", self._provider.user_url, token=token)
            return self._provider.read_user(reply.raise_for_status().json())

    async def _discover(self) -> None:
        metadata = await self._app.load_server_metadata()
        for name in metadata.keys() & _DISCOVERED:
            check_encrypted(metadata[name])
        methods = metadata.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
        if self._provider.client_secret and "client_secret_basic" not in methods:
            self._app.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"

    async def _openid_identity(self, token: dict[str, Any], nonce: str) -> Identity:
        claims = await self._app.parse_id_token(token, nonce)
        if claims is None:
            raise ValueError("the provider sent no ID token")
        if "email" not in claims and "userinfo_endpoint" in self._app.server_metadata:
            claims = await self._app.userinfo(token={**token, "userinfo": claims})
        name = claims.get("preferred_username") or claims.get("nickname") or claims.get("name")
        verified = str(claims.get("email_verified")).lower() == "true"  # Some send it as text.
        return Identity(claims["sub"], name, claims.get("email"), verified)
