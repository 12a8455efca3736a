import json
import re
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from tests.operator.game import MARKUP, PASSWORD
from tests.support.browser import require_page
from tests.support.server import ServerProcess


@pytest.fixture
def server(tmp_path):
    require_page("operator")
    env = {"RELICA_OPERATOR_PASSWORD": PASSWORD}
    arguments = ("tests.operator.game:server", "--speed", 5, "--seat-seconds", 600)
    with ServerProcess(tmp_path, *arguments, env=env) as process:
        yield process


def sign_in(page, password=PASSWORD):
    page.get_by_label("Your name").fill("Grace")
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def join(page, room_type, options=""):
    page.get_by_label("Room type").select_option(room_type)
    page.get_by_label("Options").fill(options)
    press(page, "Join")


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def test_an_operator_signs_in_plays_in_a_room_and_finds_it(browser, server):
    browser.allow("status of 401")
    page = browser.open(f"{server.url}/operator#playground")
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("that is not the password")
    sign_in(page)

    log = page.get_by_role("log")
    join(page, "chat", "{broken")
    expect(log).to_contain_text("Options is not JSON")
    join(page, "chat", json.dumps({"topic": MARKUP}))
    page.get_by_label("Message type").fill("say")
    page.get_by_label("Payload").fill(json.dumps(MARKUP))
    press(page, "Send")
    expect(log).to_contain_text(f"said {json.dumps(MARKUP)}")
    expect(region(page, "State")).to_contain_text(json.dumps(MARKUP))
    press(page, "Request")
    expect(log.locator(".reply")).to_contain_text("say 2")
    room_id = region(page, "State").get_by_role("link").inner_text()

    second = browser.open(f"{server.url}/operator#rooms", stranger=True)
    sign_in(second)
    for _ in range(50):
        urlopen(Request(f"{server.url}/matchmake/create/chat", b"{}")).close()
    press(second, "Refresh")
    expect(second.locator("tbody tr")).to_have_count(50)
    press(second, "Next page")
    expect(second.locator("tbody tr")).to_have_text([re.compile(f"{room_id}.*1 of 8")])
    press(second, room_id, "link")
    expect(region(second, "Clients")).to_contain_text("127.0.0.1")
    for name in ("Room", "State"):
        expect(region(second, name)).to_contain_text(json.dumps(MARKUP))
    assert page.locator("img").count() == second.locator("img").count() == 0

    second.set_viewport_size({"width": 320, "height": 640})
    clients = region(second, "Clients").locator(".scroll")
    assert clients.evaluate("table => table.scrollWidth === table.clientWidth")

    second.goto(f"{server.url}/operator#room?id=lobby")
    for _ in range(2):  # Two rooms, one after the other, have this id.
        urlopen(Request(f"{server.url}/matchmake/create/chat", b'{"id": "lobby"}')).close()
        press(second, "Close room")
        second.get_by_label("Reason").fill("Stuck")
        second.keyboard.press("Enter")
        expect(second.locator(".outcome")).to_contain_text("The room was closed")
        press(second, "Close")
        expect(second.get_by_text("This room has closed.")).to_be_visible()

    press(second, "Sign out")
    second.reload()
    expect(second.get_by_label("Password")).to_be_visible()


def test_durable_rooms_show_their_faults_states_and_lag_through_a_restart(browser, server):
    page = browser.open(f"{server.url}/operator#playground")
    page.evaluate("localStorage.setItem('colyseus-auth-token', 'a guest of the game')")
    sign_in(page)
    log = page.get_by_role("log")
    press(page, "New guest")
    expect(log).to_contain_text("signed in")
    page.get_by_label("Method").select_option("create")
    join(page, "tally")
    expect(log).to_contain_text('"phase":"lobby"')
    page.get_by_label("Method").select_option("joinOrCreate")
    join(page, "shaky")
    expect(log).to_contain_text('"paused"')
    join(page, "mine")
    expect(log).to_contain_text('"ore"')
    expect(region(page, "State")).to_contain_text("In mine")
    room_id = region(page, "State").get_by_role("link").inner_text()
    page.get_by_label("Path").fill("/me")
    press(page, "Call")
    expect(log.locator(".reply")).to_contain_text(room_id)
    assert page.evaluate("localStorage.getItem('colyseus-auth-token')") == "a guest of the game"

    press(page, "Faults", "link")
    expect(page.locator(".cause")).to_contain_text(f"RuntimeError: the roof fell in {MARKUP}")
    press(page, "1 player waiting", "link")
    page.locator("tbody a").first.click()
    expect(region(page, "Paused")).to_contain_text(f"RuntimeError: the roof fell in {MARKUP}")
    commands = (r"relica replay \w+ .* --fault", "relica rooms end ")
    expect(page.locator(".command")).to_have_text(list(map(re.compile, commands)))
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.locator("img").count() == 0

    press(page, "Rooms", "link")
    page.get_by_label("Room id").fill(f" {room_id[:6]} ")
    press(page, "Find")
    press(page, room_id, "link")
    expect(region(page, "State")).to_contain_text('"rng": "(hidden)"')

    press(page, "Overview", "link")
    for plot in ("Tick lag", "Commit time"):
        expect(region(page, plot)).to_contain_text(re.compile(r"p99\s*[\d.,]+ ms"))
    browser.allow("ERR_CONNECTION_|ERR_EMPTY_RESPONSE")
    server.kill()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    server.start()
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator(".tile", has_text="Paused").locator("dd")).to_have_text("1")
    expect(page.locator(".tile", has_text="Rooms overdue").locator("dd")).to_have_text("0")
