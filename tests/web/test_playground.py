"""The playground, with games that know nothing of it: the templates of `relica new`."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import require_page
from tests.support.server import ServerProcess
from tests.web.layout import overlaps
from tests.web.templates import PASSWORD

TOKEN_OF_THE_GAME = "localStorage['colyseus-auth-token']"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require_page("operator")
    directory, env = tmp_path_factory.mktemp("server"), {"RELICA_OPERATOR_PASSWORD": PASSWORD}
    with ServerProcess(directory, "tests.web.templates:server", env=env) as process:
        yield process


@pytest.fixture
def proxy(faulty, server):
    return faulty(server.port)


@pytest.fixture
def page(browser, proxy):
    page = browser.open(f"{proxy.url}/operator#playground")
    sign_in(page)
    return page


def sign_in(page):
    page.get_by_label("Your name").fill("Ada")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def outcome(page, name):
    return card(page, name).get_by_role("status")


def become_guest(page):
    press(page, "New guest")
    expect(outcome(page, "Join")).to_contain_text("signed in")


def join(page, room_type, method="joinOrCreate"):
    page.get_by_label("Method").select_option(method)
    page.get_by_label("Room type").select_option(room_type)
    press(page, "Join")


def send(page, name, payload="", how="Request"):
    page.get_by_label("Message type").fill(name)
    page.get_by_label("Payload").fill(payload)
    press(page, how)


def call(page, verb, path):
    page.get_by_label("Verb").select_option(verb)
    page.get_by_label("Path").fill(path)
    press(page, "Call")
    return outcome(page, "Call a route")


def test_a_durable_room_is_shown_and_kept_through_links_reloads_and_cuts(browser, page, proxy):
    browser.allow("status of 401")
    page.evaluate(f"{TOKEN_OF_THE_GAME} = 'a guest of the game'")
    state, log = card(page, "State"), page.get_by_role("log")
    expect(call(page, "GET", "api/me")).to_contain_text(re.compile('401.*"reason":"unauthorized"'))
    become_guest(page)
    token = page.get_by_label("Player token").input_value()
    join(page, "mine")
    expect(state).to_contain_text('"mine": [1]')
    where = re.compile(f"In mine {state.get_by_role('link').inner_text()}")

    for how in ("Request", "Send"):
        send(page, "buy_pick", how=how)
        expect(outcome(page, "Send")).to_contain_text("not_enough")
        send(page, "dance", how=how)
        expect(outcome(page, "Send")).to_contain_text("unknown_command")
    expect(call(page, "POST", "/api/gold")).to_have_text("POST /api/gold 204")
    expect(log.locator("li.reply").first).to_contain_text("204")
    send(page, "buy_pick")
    expect(state).to_contain_text('"mine": [2]')

    state.get_by_role("link").click()
    expect(card(page, "Clients")).to_contain_text("127.0.0.1")
    page.go_back()
    expect(state).to_contain_text(where)
    assert len(proxy.requests("/matchmake/")) == 1
    page.reload()
    expect(state).to_contain_text(where)
    expect(page.get_by_label("Player token")).to_have_value(token)
    with proxy.offline():
        expect(state).to_contain_text("Reconnecting to mine")
        send(page, "buy_pick", how="Send")
        expect(outcome(page, "Send")).to_contain_text("nothing was sent")
    expect(state).to_contain_text(where)
    press(page, "Request")
    expect(state).to_contain_text('"mine": [3]')

    expect(call(page, "GET", "/api/motto")).to_have_text('GET /api/motto 200 "<b>Dig</b>"')
    expect(outcome(page, "Call a route")).to_have_class("reply")
    proxy.lose_reply("POST /api/gold")
    expect(call(page, "POST", "/api/gold")).to_contain_text("may have been carried out")
    assert len(proxy.requests("POST /api/gold")) == 2
    page.set_viewport_size({"width": 320, "height": 568})
    assert overlaps(page, ".playground :is(h2, input, select, textarea, button, output)") == []

    press(page, "Sign out")
    sign_in(page)
    expect(state).to_contain_text("Not in a room")
    expect(page.get_by_label("Player token")).to_be_empty()
    assert page.evaluate(TOKEN_OF_THE_GAME) == "a guest of the game"


def test_a_hosted_room_gets_its_ticket_on_every_socket(browser, page, proxy):
    browser.allow("status of 52[245]")
    state = card(page, "State")
    join(page, "tug", "create")
    expect(outcome(page, "Join")).to_contain_text("unauthorized (525): sign in to host")
    become_guest(page)
    join(page, "tug", "create")
    expect(state).to_contain_text('"rope": [0]')
    send(page, "pull")
    expect(outcome(page, "Send")).to_contain_text("not_playing")

    page.reload()
    expect(state).to_contain_text('"rope": [0]')
    press(page, "Clear")
    proxy.cut()
    expect(page.get_by_role("log")).to_contain_text("welcome")
    send(page, "start")
    expect(state).to_contain_text(re.compile(r"at tick [1-9]"))

    press(page, "Leave")
    expect(state).to_contain_text("Not in a room")
    page.goto(f"{proxy.url}/operator#playground?id=nowhere")
    expect(page.get_by_label("Room id")).to_have_value("nowhere")
    press(page, "Join")
    expect(outcome(page, "Join")).to_contain_text(re.compile(r"gone \(522\): .*nowhere"))
