"""Every page as the deployment guide serves it: PostgreSQL, two workers, nginx, HTTPS, a prefix.

Between the browser and nginx is a network that loses replies and cuts connections.
"""

import email.policy
import json
import re
from contextlib import ExitStack
from queue import Queue
from types import SimpleNamespace
from urllib.request import urlopen

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Message
from playwright.sync_api import expect

from relica.games.hunt.content_files import bundled_catalog
from tests.deployment.nginx import PREFIX, Nginx
from tests.support.browser import PATIENCE_SECONDS, require_page
from tests.support.faulty import NETWORK_ERRORS, FaultyProxy
from tests.support.postgres import free_port
from tests.support.server import ROOT, ServerProcess
from tests.web.hunt_player import ask, button, create_hero, open_hunt, open_tab

EMAIL, OPERATOR_PASSWORD = "ada@example.com", "a long enough phrase"
SMALL = (760, 520)


class Inbox(Message):
    def __init__(self):
        super().__init__()
        self._texts = Queue()

    def handle_message(self, message):
        parsed = email.message_from_bytes(message.as_bytes(), policy=email.policy.default)
        self._texts.put(parsed.get_body(["plain"]).get_content())

    def link(self, purpose):
        while True:
            if found := re.search(rf"\S+/{purpose}\S+", self._texts.get(timeout=PATIENCE_SECONDS)):
                return found[0]


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, postgres):
    require_page("index")
    guide = (ROOT / "docs/guides/deployment.md").read_text()
    public_url = re.search(r"RELICA_PUBLIC_URL=(\S+)", guide)[1]
    with ExitStack() as stack:
        smtp = Controller(Inbox(), "127.0.0.1", free_port(), server_hostname="localhost")
        smtp.start()
        stack.callback(smtp.stop)
        port = free_port()
        nginx = stack.enter_context(Nginx([f"127.0.0.1:{port}"]))
        proxy = stack.enter_context(FaultyProxy(nginx.port, tls=(nginx.certificate, nginx.key)))
        env = {
            "RELICA_DB": postgres.new_database(),
            "RELICA_WORKERS": "2",
            "RELICA_PUBLIC_URL": public_url.replace("https://YOUR.DOMAIN", proxy.url),
            "RELICA_SMTP_URL": f"smtp://127.0.0.1:{smtp.port}",
            "RELICA_OPERATOR_PASSWORD": OPERATOR_PASSWORD,
        }
        server = ServerProcess(tmp_path_factory.mktemp("server"), env=env)
        server.port = port
        stack.enter_context(server)
        yield SimpleNamespace(
            url=proxy.url + PREFIX, proxy=proxy, inbox=smtp.handler, server=server
        )


@pytest.fixture
def site(deployment, browser):
    browser.allow(NETWORK_ERRORS)
    earlier = len(deployment.proxy.requests())
    yield deployment
    lines = [request.line for request in deployment.proxy.requests()[earlier:]]
    assert [line for line in lines if not re.match(rf"\w+ {PREFIX}(/|$)", line)] == []
    with urlopen(f"{deployment.server.url}/healthz") as health:
        assert json.load(health) == {"workers": 2, "serving": 2, "database": True}
    assert "Traceback" not in deployment.server.log


def press(within, *names):
    for name in names:
        within.get_by_role("button", name=name, exact=True).click()


def submit(page, does, fields):
    dialog = page.get_by_role("dialog").last
    for label, text in fields.items():
        dialog.get_by_label(label, exact=True).fill(text)
    press(dialog, does)
    return dialog


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def open_console(browser, site, view):
    page = browser.open(f"{site.url}/operator/#{view}", stranger=True)
    page.get_by_label("Your name").fill("Grace")
    page.get_by_label("Password").fill(OPERATOR_PASSWORD)
    page.keyboard.press("Enter")
    return page


def outlive_a_cut(site, *pages):
    with ExitStack() as stack:
        for page in pages:
            stack.enter_context(page.expect_websocket())
        site.proxy.cut()
    for page in pages:
        expect(page.locator("body")).not_to_contain_text("Reconnecting", use_inner_text=True)


def test_a_hunter_resets_a_password_spends_a_grant_and_hunts_with_a_friend(site, browser):
    browser.allow("status of 401")
    page = open_hunt(browser, site.url)
    expect(page).to_have_url(re.compile(f"^{site.url}/"))  # Not at nginx's own port.
    press(page, "Play now")
    create_hero(page, "Ada")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Ada")
    press(page, "Account", "Register to keep them")
    submit(page, "Register", {"Email": EMAIL, "Password": "the first"})
    expect(page.get_by_text("Registered.")).to_be_visible()
    press(page, "Account", "Sign out")
    submit(page, "Sign out", {})
    press(page, "Sign in", "I forgot my password")
    submit(page, "Send the link", {"Email": EMAIL})
    mail = browser.open(site.inbox.link("reset-password"))
    mail.get_by_label("New password").fill("the second")
    press(mail, "Set password")
    expect(mail.get_by_role("heading")).to_have_text("Password changed")
    mail.close()
    press(page, "Back to sign in")
    submit(page, "Sign in", {"Email": EMAIL, "Password": "the second"})
    expect(page.get_by_role("heading", level=1)).to_contain_text("Ada")
    before = ask(page)

    console = open_console(browser, site, "players")
    console.get_by_label("Id, name or email").fill(EMAIL)
    console.keyboard.press("Enter")
    console.get_by_role("link", name="Ada", exact=True).click()
    press(region(console, "Player"), "Grant")
    dialog = console.get_by_role("dialog")
    for label, text in {"Balance": "gold", "Amount": "500", "Reason": "Welcome"}.items():
        dialog.get_by_label(label).fill(text)
    site.proxy.lose_reply("POST .*/actions/grant")
    press(dialog, "Grant", "Try again")
    expect(dialog.locator(".outcome")).to_contain_text("+500 gold")
    press(dialog, "Close")
    expect(region(console, "Actions").locator("tbody tr")).to_contain_text(["Welcome"])
    console.close()

    open_tab(page, "Shop")
    page.reload()
    site.proxy.lose_reply("POST .*/potions")
    button(page, "Buy Healing Draught").click()
    with page.expect_response("**/potions"):
        press(page, "Try again")
    gold = before["gold"] + 500 - bundled_catalog().potions["healing"]["price"]
    expect(page.locator(".summary .gold")).to_have_text(f"{gold} gold")
    after = ask(page)
    assert (after["gold"], after["potions"]["healing"]) == (gold, before["potions"]["healing"] + 1)

    page.get_by_role("switch", name="Private portal").click()
    button(page, "Start the hunt").click()
    button(page, "Invite a friend").click()
    link = page.get_by_label("Link").input_value()
    page.keyboard.press("Escape")
    friend = open_hunt(browser, link, stranger=True)
    button(friend, "Build a hero and join").click()
    create_hero(friend, "Bo")
    party = page.get_by_role("list", name="Party").locator("bdi")
    expect(party).to_have_text(["Ada", "Bo"])
    expect(button(friend, "Leave")).to_be_enabled()
    outlive_a_cut(site, page, friend)
    button(friend, "Leave").click()
    expect(party).to_have_text(["Ada"])


def test_the_playground_plays_a_durable_room_which_the_console_then_finds(site, browser):
    page = open_console(browser, site, "playground")
    press(page, "New guest")
    expect(region(page, "Join").get_by_role("status")).to_contain_text("signed in")
    page.get_by_label("Verb").select_option("POST")
    page.get_by_label("Path").fill("/api/heroes")
    page.get_by_label("Body").fill('{"name": "Cy"}')
    press(page, "Call")
    made = region(page, "Call a route").get_by_role("status")
    expect(made).to_contain_text('"name":"Cy"')
    hero = re.search(r'"id":"(.+?)"', made.inner_text())[1]
    page.get_by_label("Room type").select_option("hunt")
    page.get_by_label("Options").fill(f'{{"heroId": "{hero}"}}')
    press(page, "Join")
    state = region(page, "State")
    expect(state).to_contain_text(re.compile("In hunt .* at tick [1-9]"))
    outlive_a_cut(site, page)
    expect(state).to_contain_text("In hunt")
    state.get_by_role("link").click()
    expect(region(page, "Clients")).to_contain_text("127.0.0.1")


def test_a_naval_invitation_is_started_by_its_guest_once_the_host_has_left(site, browser):
    host = browser.open(f"{site.url}/naval/", size=SMALL)
    press(host, "Host for friends")
    link = host.get_by_label("Link to this battle").input_value()
    guest = browser.open(link, size=SMALL, stranger=True)
    guest.get_by_label("Your name").fill("Bo")
    press(guest, "Use this name")
    guest.get_by_role("button", name="Take").last.click()
    expect(host.get_by_role("group").last).to_contain_text("Bo")
    outlive_a_cut(site, host, guest)

    press(host, "Leave")
    host.get_by_role("link", name="More games").click()
    expect(host.get_by_role("link", name="Lanes")).to_be_visible()
    host.close()
    press(guest, "Start the battle", "Furled")
    expect(guest.get_by_role("status")).to_have_text("Your sails are furled.")


def test_a_lanes_invitation_is_played_to_a_result_that_a_reload_keeps(site, browser):
    browser.allow("status of 52[24]")
    host = browser.open(f"{site.url}/lanes", size=SMALL)
    host.click("#invite")
    expect(host.locator("#link")).to_be_visible()
    outlive_a_cut(site, host)
    rival = browser.open(host.input_value("#link"), size=SMALL)
    expect(rival.locator("#resign")).to_be_visible()
    rival.on("dialog", lambda dialog: dialog.accept())
    rival.click("#resign")
    expect(host.locator("#reason")).to_have_text("Your rival resigned.")
    expect(rival.locator("#reason")).to_have_text("You resigned.")
    assert host.text_content("#proof") == rival.text_content("#proof")
    rival.close()

    host.reload()
    expect(host.locator("#verdict")).to_have_text("Victory")
    with host.expect_download() as started:
        host.click("#recording")
    assert '"resign"' in started.value.path().read_text()
