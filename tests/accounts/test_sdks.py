"""The official SDKs, in Node and in Chromium, and the pages that a player sees."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.accounts.provider import Provider
from tests.support.browser import Browser
from tests.support.sdk import GENERATIONS, SDK_DIRECTORY, require_sdks, run_scenario
from tests.support.server import ServerProcess

BEGIN = """async ([url, name]) => {
  window.client = new Colyseus.Client(url);
  window.guest = (await client.auth.signInAnonymously()).user;
  window.outcome = client.auth.signInWithProvider(name).then(
    ({ user }) => user, (error) => error.code ?? error);
}"""
LONG_EMAIL = "annabel.featherstonehaugh.the.third@mail.example.com"


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def page_origin():
    require_sdks()
    handler = partial(SimpleHTTPRequestHandler, directory=SDK_DIRECTORY / "node_modules")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{files.server_port}"
        files.shutdown()


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider, page_origin):
    arguments = ("tests.accounts.served:server", "--origins", f"*,{page_origin}")
    env = {"PROVIDER_URL": provider.url}
    with ServerProcess(tmp_path_factory.mktemp("served"), *arguments, env=env) as server:
        yield server


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as browser:
        browser.allow("favicon.ico|status of 4")
        yield browser


def open_popup(browser, origin, server, generation, name):
    page = browser.open(f"{origin}/", stranger=True)
    page.add_script_tag(path=SDK_DIRECTORY / f"node_modules/sdk-{generation}/dist/colyseus.js")
    with page.expect_popup() as opened:
        page.evaluate(BEGIN, [server.url, name])
    return page, opened.value


@pytest.mark.parametrize("generation", GENERATIONS)
def test_an_accounts_life_through_each_sdk(server, generation):
    script = Path(__file__).with_name("scenarios.js")

    assert run_scenario(script, "life", server.url, generation) == {
        "guest": [401, 1, [4002]],
        "sameSeat": True,
        "resetAsked": True,
        "afterReset": 401,
        "sameAccount": True,
        "afterLogout": 401,
        "players": 1,
        "afterDeletion": 401,
    }


@pytest.mark.parametrize(
    ("generation", "name"), [*((each, "oidc") for each in GENERATIONS), ("0.18", "discord")]
)
def test_the_popup_upgrades_a_guest(server, provider, browser, page_origin, generation, name):
    provider.person = {"sub": generation, "id": generation, "name": "Ann", "username": "Ann"}
    page, popup = open_popup(browser, page_origin, server, generation, name)
    popup.get_by_text("Allow").click(no_wait_after=True)

    user = page.evaluate("outcome")
    assert user == {**page.evaluate("guest"), "name": "Ann", "anonymous": False}
    assert page.evaluate("client.auth.getUserData()") == {"user": user}
    page.context.close()


@pytest.mark.parametrize("generation", GENERATIONS)
def test_a_refusal_reaches_the_page(server, browser, page_origin, generation):
    page, popup = open_popup(browser, page_origin, server, generation, "oidc")
    popup.get_by_text("Deny").click(no_wait_after=True)

    assert page.evaluate("outcome") == "access_denied"
    assert page.evaluate("client.auth.getUserData()")["user"]["anonymous"]
    page.context.close()


def test_a_page_that_is_not_named_gets_no_token(server, provider, browser):
    page, popup = open_popup(browser, f"{provider.url}/elsewhere", server, "0.18", "oidc")
    expect(popup.get_by_text("may not sign in here")).to_be_visible()
    popup.close()

    assert page.evaluate("outcome") == "cancelled"
    page.context.close()


@pytest.mark.parametrize("width", [1280, 320])
def test_the_pages_behind_the_links_work_and_fit(server, browser, tmp_path, width):
    page, email = browser.open("about:blank", size=(width, 640)), f"{width}{LONG_EMAIL}"

    def follow(kind):
        link = page.request.get(f"{server.url}/outbox/{kind}/{email}").json()
        page.goto(link)
        return link

    def enter(password):
        expect(page.locator("#password")).to_be_focused()
        page.keyboard.type(f"{password}\n")

    def see(text):
        expect(page.get_by_text(text)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.screenshot(path=tmp_path / f"{text}.png")

    page.request.post(f"{server.url}/auth/register", data={"email": email, "password": "the first"})
    follow("confirm-email")
    enter("a guess")
    see("The password is wrong")
    enter("the first")
    see("Email confirmed")

    page.request.post(f"{server.url}/auth/forgot-password", data={"email": email})
    link = follow("reset-password")
    see("Reset your password")
    enter("the second")
    see("Password changed")
    page.goto(link)
    see("This link no longer works")
    form = {"email": email, "password": "the second"}
    assert page.request.post(f"{server.url}/auth/login", data=form).ok
