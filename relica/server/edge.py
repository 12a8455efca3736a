"""What the routes of one running server share."""

from aiohttp import web

from relica.accounts.service import AccountService
from relica.rooms import Matchmaker
from relica.server.auth.site import Site
from relica.server.auth.streams import SignedInRequests
from relica.server.limits import PerMinute, Proxies
from relica.server.sockets import Sockets
from relica.server.traffic import Traffic
from relica.settings import Settings
from relica.store import Database


class Edge:
    def __init__(
        self,
        settings: Settings,
        db: Database,
        matchmaker: Matchmaker,
        accounts: AccountService,
        url: str,
    ) -> None:
        self.settings = settings
        self.db = db
        self.matchmaker = matchmaker
        self.proxies = Proxies(settings.trusted_proxies)
        self.accounts = accounts
        self.site = Site(settings, url)
        self.signed_in_requests = SignedInRequests(matchmaker.sign_ins)
        accounts.follower.listeners.append(self.signed_in_requests.end_revoked)
        self.traffic = Traffic()
        self.sockets = Sockets(settings, self.traffic)
        self.joins = PerMinute(settings.max_joins_per_minute, "joins")
        self.signups = PerMinute(settings.max_signups_per_minute, "sign-ups")
        self.logins = PerMinute(settings.max_logins_per_minute, "passwords")
        self.mails = PerMinute(settings.max_mails_per_minute, "mails")
        self.exports = PerMinute(settings.max_exports_per_minute, "exports")


EDGE = web.AppKey("edge", Edge)
