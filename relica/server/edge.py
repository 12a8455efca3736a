"""What the routes of one running server share."""

from aiohttp import web

from relica.rooms import Matchmaker
from relica.server.limits import PerMinute, Proxies
from relica.server.passwords import Passwords
from relica.server.sockets import Sockets
from relica.server.tokens import Tokens
from relica.server.traffic import Traffic
from relica.settings import Settings
from relica.store import Database


class Edge:
    def __init__(self, settings: Settings, db: Database, matchmaker: Matchmaker, key: str) -> None:
        self.settings = settings
        self.db = db
        self.matchmaker = matchmaker
        self.proxies = Proxies(settings.trusted_proxies)
        self.tokens = Tokens(key, settings.token_days, settings.second_secret)
        self.passwords = Passwords()
        self.traffic = Traffic()
        self.sockets = Sockets(settings, self.traffic)
        self.joins = PerMinute(settings.max_joins_per_minute, "joins")
        self.signups = PerMinute(settings.max_signups_per_minute, "sign-ups")
        self.logins = PerMinute(settings.max_logins_per_minute, "passwords")


EDGE = web.AppKey("edge", Edge)
