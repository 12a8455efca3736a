"""The hunt's page in a real Chromium, against a real server."""

import re
import signal
import sqlite3
from contextlib import closing

import jwt
import pytest
from playwright.sync_api import expect

from tests.support.browser import require_page
from tests.support.server import ServerProcess
from tests.web.hunt_player import (
    PHONE,
    TOKEN,
    ask,
    button,
    create_hero,
    open_hunt,
    open_tab,
    start_hunting,
)

# Phaser letters each number with fillText, so counting the calls counts the effects.
COUNT_LETTERING = """() => {
    const { prototype } = CanvasRenderingContext2D, { fillText } = prototype;
    window.lettered = [];
    prototype.fillText = function (...given) {
        window.lettered.push(given[0]);
        document.body.dataset.lettered = "yes";
        return fillText.apply(this, given);
    };
}"""
TAKE_LETTERING = "() => (delete document.body.dataset.lettered, window.lettered.splice(0))"
DRAW_A_WHILE = "async () => { for (let n = 20; n--; ) await new Promise(requestAnimationFrame) }"
HAS_AT_MOST_SWINGS = "most => document.querySelector('[aria-label=Stamina]')?.ariaValueNow <= most"


@pytest.fixture
def speed():
    """A page draws each frame that it is sent, so only a test that awaits play asks for more."""
    return 1


@pytest.fixture
def server(tmp_path, speed):
    """Tests name it before `browser`, so that no page outlives it."""
    require_page("index")
    with ServerProcess(tmp_path, "--speed", speed) as process:
        yield process


def await_swings(page, count):
    left = page.get_by_role("meter", name="Stamina").get_attribute("aria-valuenow")
    page.wait_for_function(HAS_AT_MOST_SWINGS, arg=int(left) - count, polling=100)


@pytest.mark.parametrize("speed", [20])
def test_a_new_player_plays_on_a_phone_and_is_told_what_they_cannot_afford(server, browser):
    browser.allow("status of 409")
    page = open_hunt(browser, server.url)
    button(page, "Play now").click()
    create_hero(page, "Ada")
    open_tab(page, "Shop")
    button(page, "Buy Magpie Cordial").click()  # In town, before the hunt has earned its price.
    expect(page.get_by_text(re.compile("That takes .* gold"))).to_be_visible()
    button(page, "Start the hunt").click()
    standing_order = page.get_by_role("switch", name="Hunt all night")
    standing_order.click()
    expect(standing_order).to_be_checked()
    open_tab(page, "Talents")
    button(page, "Learn Heavy Hand").click()
    expect(page.get_by_role("img", name="Rank 1 of")).to_be_visible()
    open_tab(page, "Gear")
    bag = page.get_by_role("group", name="Bag")
    bag.get_by_role("button", name=re.compile("Worn ")).first.click()
    button(page, "Equip").click()
    button(page, "Take off").click()
    button(page, "Sell for").click()
    expect(page.get_by_text(re.compile("^Sold "))).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE[0]
    button(page, "Leave").click()
    expect(button(page, "Start the hunt")).to_be_visible()


def test_a_guest_keeps_their_heroes_through_earlier_tabs_and_a_new_key(browser, tmp_path):
    for name in ("index", "naval", "lanes"):
        require_page(name)
    old_key, new_key = "old " * 15 + "key", "new " * 15 + "key"
    keys = {"RELICA_SECRET": new_key, "RELICA_SECOND_SECRET": old_key}
    with ServerProcess(tmp_path, env=keys) as server:
        naval = open_hunt(browser, f"{server.url}/naval")
        expect(button(naval, "Sign in")).to_be_visible()
        earlier = open_hunt(browser, server.url)
        button(earlier, "Play now").click()
        page = open_hunt(browser, server.url)
        button(page, "Play now").click()
        for tab, name in ((page, "Ada"), (earlier, "Bo")):
            browser.switch_to(tab)
            create_hero(tab, name)
            expect(tab.get_by_role("heading", name=f"{name} Level 1")).to_be_visible()
            button(tab, "Heroes").click()
            expect(tab.get_by_role("dialog")).to_contain_text("Ada")
            tab.close()
        button(naval, "Sign in").click()
        expect(naval.get_by_role("dialog")).to_contain_text("will be left behind")

        token = naval.evaluate(TOKEN)
        old_token = jwt.encode(jwt.decode(token, new_key, ["HS256"]), old_key)
        for path in ("naval", "", "lanes"):
            naval.evaluate(f"old => {TOKEN} = old", old_token)
            naval.goto(f"{server.url}/{path}")
            naval.wait_for_function(f"renewed => {TOKEN} === renewed", arg=token)
        naval.close()


def rejoin(page):
    journal = page.get_by_role("tabpanel", name="Journal")
    written = journal.text_content()
    button(page, "Rejoin the fight").click()
    expect(journal).not_to_have_text(written)


def test_a_camped_hero_rejoins_and_opens_its_chests(browser, tmp_path):
    require_page("index")
    with ServerProcess(tmp_path, "--speed", "4000") as fast:
        page = start_hunting(open_hunt(browser, fast.url))
        open_tab(page, "Journal")
        chests = button(page, re.compile(r"Open \d+ chest"))
        while True:  # A load now and then ends with no chest.
            expect(page.get_by_text("Fully rested")).to_be_visible()
            if chests.count():
                break
            rejoin(page)
        chests.click()
        expect(page.get_by_text("Ada opens a chest").first).to_be_visible()
        rejoin(page)
        page.close()


@pytest.mark.parametrize("speed", [20])
def test_a_hidden_tab_keeps_up_and_returns_with_no_burst_of_effects(server, browser):
    page = start_hunting(browser.open(server.url, size=PHONE))
    page.evaluate(COUNT_LETTERING)
    drawing = page.locator("body[data-lettered]")
    expect(drawing).to_be_attached()
    open_tab(page, "Journal")
    journal = page.get_by_role("tabpanel", name="Journal")
    with browser.hidden(page):
        page.evaluate(TAKE_LETTERING)
        written = journal.text_content()
        await_swings(page, 25)
        assert journal.text_content() != written
        server.process.send_signal(signal.SIGSTOP)  # Whatever is drawn now was saved up.
        assert page.evaluate(TAKE_LETTERING) == []
    page.evaluate(DRAW_A_WHILE)
    assert page.evaluate(TAKE_LETTERING) == []
    server.process.send_signal(signal.SIGCONT)
    expect(drawing).to_be_attached()


def press_with_keyboard(page, control):
    expect(control).to_be_visible()
    expect(control).to_be_enabled()
    wanted = control.element_handle()
    for _ in range(60):
        page.keyboard.press("Tab")
        if wanted.evaluate("element => element === document.activeElement"):
            expect(control).to_have_css("outline-style", "solid")
            return page.keyboard.press("Enter")
    pytest.fail(f"Tab never reaches {control}")


def test_a_guest_plays_and_registers_by_keyboard_alone(server, browser):
    browser.allow("status of (401|524)")  # The guest's tokens end while they are in use.
    page = open_hunt(browser, server.url, size=(700, 700))
    for name in ("Play now", "Create hero", "Start the hunt"):
        press_with_keyboard(page, button(page, name))
    press_with_keyboard(page, page.get_by_role("tab", name="Map"))
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tabpanel", name="Gear")).to_be_visible()
    press_with_keyboard(page, button(page, "Leave"))
    expect(button(page, "Start the hunt")).to_be_visible()
    # Last, since registering ends the socket, and Tab passes over Leave until it is back.
    for name in ("Account", "Register to keep them"):
        press_with_keyboard(page, button(page, name))
    expect(page.get_by_label("Email")).to_be_focused()
    page.keyboard.type("ada@example.com")
    page.keyboard.press("Tab")
    page.keyboard.type("long enough\n")
    expect(page.get_by_text("Registered.")).to_be_visible()


def test_the_local_hunt_loads_python_when_asked_and_then_needs_no_server(server, browser):
    page = open_hunt(browser, server.url)
    expect(button(page, "Watch a hunt")).to_be_visible()
    assert page.workers == []
    button(page, "Watch a hunt").click()
    expect(page.get_by_role("list", name="Party")).to_contain_text("Brannoc")
    expect(button(page, "Sign in")).to_be_in_viewport()
    browser.allow("ERR_CONNECTION")
    server.kill()
    button(page, "×20").click()  # noqa: RUF001
    expect(page.get_by_text("slain").nth(1)).to_be_visible()


def test_a_hunt_goes_on_when_another_tab_registers(server, browser):
    browser.allow("status of (401|501|524)")
    first = start_hunting(open_hunt(browser, server.url))
    second = browser.open(f"{server.url}/__healthcheck")
    with first.expect_websocket():
        login = {"email": "ada@example.com", "password": "long enough"}
        second.evaluate(f"token => {TOKEN} = token", ask(second, "auth/register", login)["token"])
    second.close()
    button(first, "Leave").click()
    expect(button(first, "Start the hunt")).to_be_visible()


@pytest.mark.parametrize("speed", [5])
def test_a_hunt_says_that_it_is_restarting_lost_or_paused_and_plays_on(server, browser):
    def start_with_crashes(crashes):
        with closing(sqlite3.connect(server.directory / "relica.db")) as database, database:
            database.execute("UPDATE rooms SET crashes = ?", [crashes])
        server.start()

    browser.allow("ERR_CONNECTION|ERR_EMPTY_RESPONSE|status of 503")
    page = start_hunting(open_hunt(browser, server.url))
    server.stop()
    expect(page.get_by_role("alert")).to_contain_text("The server is restarting")
    server.start()
    expect(page.get_by_role("alert")).to_be_hidden()
    await_swings(page, 2)
    server.kill()
    expect(page.get_by_role("alert")).to_contain_text("Connection lost")
    start_with_crashes(9)
    expect(page.get_by_role("alert")).to_contain_text("This hunt is paused")
    server.kill()
    start_with_crashes(0)
    expect(page.get_by_role("alert")).to_be_hidden()
    await_swings(page, 2)
