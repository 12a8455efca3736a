"""The edge, on aiohttp and uvloop: routes, sockets, accounts, limits and metrics."""

from relica.server.requests import account_id, json_response, read_json
from relica.server.server import Server
from relica.settings import Settings

__all__ = ["Server", "Settings", "account_id", "json_response", "read_json"]
