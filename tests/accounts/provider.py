"""A strict provider on loopback, which speaks OpenID Connect and Discord's OAuth 2."""

import hashlib
import json
import secrets
import threading
import time
from base64 import b64encode, urlsafe_b64encode
from dataclasses import replace
from functools import cache
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from relica.accounts import OpenIDProvider, discord

CLIENT = {"client_id": "the-game", "client_secret": "its-secret"}


@cache
def signing_key(name):
    return rsa.generate_private_key(65537, 2048)


def add_providers(server, url):
    server.accounts.add_provider("oidc", OpenIDProvider(issuer=url, **CLIENT))
    here = {f"{name}_url": f"{url}/{name}" for name in ("authorize", "token", "user")}
    server.accounts.add_provider("discord", replace(discord(**CLIENT), **here))
    return server


class Provider(ThreadingHTTPServer):
    """Whoever is `person` is signed in there. `faults` are laid over the next ID tokens."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.person, self.faults, self.key = {}, {}, "published"
        self.only_in_userinfo = False
        self.grants, self.access = {}, {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, (path, _, query) = self.server, self.path.partition("?")
        if path == "/.well-known/openid-configuration":
            places = {"authorization": "authorize", "token": "token", "userinfo": "user"}
            endpoints = {f"{name}_endpoint": f"{provider.url}/{at}" for name, at in places.items()}
            self.reply({"issuer": provider.url, "jwks_uri": f"{provider.url}/keys", **endpoints})
        elif path == "/keys":
            key = RSAAlgorithm.to_jwk(signing_key("published").public_key(), as_dict=True)
            self.reply({"keys": [{**key, "kid": "1"}]})
        elif path == "/authorize":
            self.ask_consent(dict(parse_qsl(query)))
        elif path == "/user":
            self.reply(provider.access[self.headers["Authorization"].removeprefix("Bearer ")])
        else:
            self.reply("Nothing here")

    def ask_consent(self, asked):
        assert (asked["response_type"], asked["code_challenge_method"]) == ("code", "S256")
        code = secrets.token_hex()
        self.server.grants[code] = asked, self.server.person
        links = (
            (text, f"{asked['redirect_uri']}?{urlencode({**answer, 'state': asked['state']})}")
            for text, answer in (("Allow", {"code": code}), ("Deny", {"error": "access_denied"}))
        )
        self.reply(" ".join(f'<a href="{escape(url)}">{text}</a>' for text, url in links))

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked, person = provider.grants.pop(form["code"], ({}, None))
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        if not (
            self.headers["Authorization"] == f"Basic {b64encode(b'the-game:its-secret').decode()}"
            and asked.get("code_challenge") == urlsafe_b64encode(digest).decode().rstrip("=")
            and asked["redirect_uri"] == form["redirect_uri"]
        ):
            self.reply({"error": "invalid_grant"}, 400)
            return
        token = {"access_token": secrets.token_hex(), "token_type": "Bearer", "expires_in": 600}
        provider.access[token["access_token"]] = person
        if "openid" in asked["scope"]:
            now = int(time.time())
            claims = {"iss": provider.url, "aud": "the-game", "iat": now, "exp": now + 600}
            claims |= {"sub": person["sub"]} if provider.only_in_userinfo else person
            claims |= {"nonce": asked["nonce"], **provider.faults}
            token["id_token"] = jwt.encode(claims, signing_key(provider.key), "RS256", {"kid": "1"})
        self.reply(token)

    def reply(self, body, status=200):
        is_page = isinstance(body, str)
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        self.end_headers()
        self.wfile.write((body if is_page else json.dumps(body)).encode())

    def log_message(self, *_):
        pass
