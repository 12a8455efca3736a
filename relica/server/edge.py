"""What the routes of one running server share."""

from collections.abc import Sequence

from aiohttp import web

from relica.accounts.service import AccountService
from relica.cluster.member import ClusterMember
from relica.rooms.error_feed import ErrorFeed
from relica.server.auth.public_url import PublicUrl
from relica.server.auth.streams import SignedInRequests
from relica.server.limits import PerMinute, Proxies
from relica.server.other_sites import OtherSites
from relica.server.sockets import Sockets
from relica.server.traffic import Traffic
from relica.settings import Settings


class Edge:
    """The sockets, limits and accounts that stand between a request and the rooms."""

    def __init__(
        self,
        settings: Settings,
        keys: Sequence[str],
        accounts: AccountService,
        cluster: ClusterMember,
        url: str,
        errors: ErrorFeed,
    ) -> None:
        self.settings = settings
        self.keys = keys
        """The first signs. A second is accepted too, during a rotation."""
        self.db = accounts.db
        self.accounts = accounts
        self.cluster = cluster
        self.errors = errors
        self.proxies = Proxies(settings.trusted_proxies)
        self.public_url = PublicUrl(settings, url)
        self.other_sites = OtherSites(settings)
        self.signed_in_requests = SignedInRequests(accounts.sign_ins)
        accounts.follower.listeners.append(self.signed_in_requests.end_revoked)
        self.traffic = Traffic()
        self.sockets = Sockets(settings, self.traffic)
        self.joins = PerMinute(settings.max_joins_per_minute, "joins")
        self.signups = PerMinute(settings.max_signups_per_minute, "sign-ups")
        self.logins = PerMinute(settings.max_logins_per_minute, "passwords")
        self.mails = PerMinute(settings.max_mails_per_minute, "mails")
        self.exports = PerMinute(settings.max_exports_per_minute, "exports")


EDGE = web.AppKey("edge", Edge)
