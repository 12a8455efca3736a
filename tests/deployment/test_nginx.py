"""deploy/nginx.conf in front of a real server, with a second machine that is always down."""

import re
import socket
import ssl
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from urllib.parse import urljoin

import pytest

from tests.deployment.nginx import PREFIX, Nginx
from tests.support.browser import require_page
from tests.support.sdk import run_scenario
from tests.support.server import ServerProcess

MOST_LOGINS = 2
SETTINGS = {
    "RELICA_MAX_LOGINS_PER_MINUTE": str(MOST_LOGINS),
    "RELICA_METRICS_TOKEN": "scraper",
    "RELICA_OPERATOR_PASSWORD": "open sesame",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("server"), "--speed", 10, env=SETTINGS) as process:
        yield process


@pytest.fixture
def nginx(server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with Nginx([address_of(deaf), f"127.0.0.1:{server.port}"]) as proxy:
            yield proxy


def address_of(bound):
    return "{}:{}".format(*bound.getsockname())


def ask(connection, method, path, body=None, headers=()):
    with closing(connection):
        connection.request(method, path, body, dict(headers))
        reply = connection.getresponse()
        reply.body = reply.read()
        return reply


def to(nginx, source="127.0.0.1"):
    trusting = ssl.create_default_context(cafile=nginx.certificate)
    return HTTPSConnection("127.0.0.1", nginx.port, source_address=(source, 0), context=trusting)


def final_logs(nginx):
    nginx.stop()
    return nginx.log("access") + nginx.log("error")


def test_the_sdk_hunts_through_a_restart_and_no_log_holds_a_token(server, nginx, monkeypatch):
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(nginx.certificate))
    script = Path(__file__).with_name("behind_nginx.js")
    actions = {"stop": server.stop, "start": server.start}
    seen = run_scenario(script, "huntsThroughARestart", nginx.url, actions=actions)
    logs = final_logs(nginx)

    tick, is_keyframe, *_ = seen["after"]
    assert is_keyframe and tick > seen["before"][0]
    assert seen["left"] == []
    assert re.search(r'"GET /game/\S+" 101 ', logs)
    assert re.search(r'"GET /game/\S+" 502 ', logs), "no socket met a server that was down"
    assert [secret for secret in [*seen["secrets"], "?"] if secret in logs + server.log] == []


def test_a_request_that_nginx_itself_turns_away_leaves_no_token_in_a_log(nginx):
    path, referred = f"{PREFIX}/a/b?_authToken=SECRET", {"Referer": "https://a.test/?t=SECRET"}
    replies = [
        ask(HTTPConnection("127.0.0.1", nginx.plain_port), "GET", path, headers=referred),
        ask(HTTPConnection("127.0.0.1", nginx.port), "GET", path),
        ask(to(nginx), "GET", "/elsewhere?_authToken=SECRET", headers=referred),
        ask(to(nginx), "POST", path, headers={"Content-Length": str(1 << 30)}),
        ask(to(nginx), "GET", path + "x" * 9000),
    ]
    logs = final_logs(nginx)

    assert [reply.status for reply in replies] == [301, 400, 404, 413, 414]
    assert " 413 " in logs and "SECRET" not in logs


@pytest.mark.parametrize(("page", "path"), [("index", ""), ("operator", "/operator")])
def test_a_page_and_its_assets_load_under_the_prefix(nginx, page, path):
    require_page(page)
    path = PREFIX + path
    while (reply := ask(to(nginx), "GET", path)).status in (301, 302, 308):
        path = urljoin(path, reply.headers["Location"]).removeprefix(nginx.url[: -len(PREFIX)])
    links = re.findall(r'(?:src|href)="([^":]+\.(?:js|css))"', reply.body.decode())

    assert links
    assert {ask(to(nginx), "GET", urljoin(path, link)).status for link in links} == {200}


def test_the_bare_prefix_leads_on_without_naming_a_port_that_may_be_private(nginx):
    assert ask(to(nginx), "GET", PREFIX).headers["Location"] == f"{PREFIX}/"


def test_limits_count_the_address_of_the_client_whatever_it_claims(nginx):
    def log_in(source, claimed):
        body = '{"email": "ada@example.com", "password": "a guess"}'
        headers = {"X-Forwarded-For": f"203.0.113.{claimed}"}
        return ask(to(nginx, source), "POST", f"{PREFIX}/auth/login", body, headers).status

    # The first is a trusted proxy's address, whose claims Relica itself would believe.
    for source in ("127.0.0.1", "127.0.0.7"):
        statuses = [log_in(source, claimed) for claimed in range(MOST_LOGINS + 1)]
        assert statuses == [401] * MOST_LOGINS + [429]


def test_metrics_are_closed_from_outside_even_with_their_token(server, nginx):
    bearer = {"Authorization": "Bearer scraper"}
    direct = ask(HTTPConnection("127.0.0.1", server.port), "GET", "/metrics", headers=bearer)

    assert direct.status == 200
    for path in ("/metrics", "/metrics?a", "//metrics", "/%6detrics", "/a/../metrics", "/metrics/"):
        assert ask(to(nginx), "GET", PREFIX + path, headers=bearer).status == 404


@pytest.mark.parametrize(
    ("method", "path", "status"), [("GET", "healthz", 200), ("POST", "auth/anonymous", 502)]
)
def test_a_machine_that_dies_on_a_request_passes_on_a_get_but_never_a_post(
    server, method, path, status
):
    received = []

    def die_on_a_request():
        with suppress(OSError), dying.accept()[0] as connection:
            received.append(connection.recv(4096))

    with socket.create_server(("127.0.0.1", 0)) as dying:
        threading.Thread(target=die_on_a_request, daemon=True).start()
        with Nginx([address_of(dying), f"127.0.0.1:{server.port}"]) as nginx:
            assert ask(to(nginx), method, f"{PREFIX}/{path}").status == status
    assert received[0].startswith(f"{method} /{path} ".encode())


def test_a_machine_is_used_as_soon_as_it_is_back(server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with Nginx([address_of(deaf), f"127.0.0.1:{server.port}"]) as nginx:

            def statuses():
                return {ask(to(nginx), "GET", f"{PREFIX}/healthz").status for _ in range(8)}

            server.stop()
            assert statuses() == {502}
            server.start()
            assert statuses() == {200}
