"""The hunt's page with a bad network, a hasty player, several tabs and friends."""

import asyncio
import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import jwt
import pytest
from playwright.sync_api import expect

from relica import Trade
from relica.games.hunt.content_files import bundled_catalog
from tests.support.browser import require_page
from tests.support.hunting import new_hero, serving
from tests.support.server import ServerProcess
from tests.web.hunt_player import TOKEN, ask, button, create_hero, open_hunt, open_tab, take_token
from tests.web.layout import overlaps

SECRET = "mishap " * 9 + "key"
LOGIN = {"email": "tabitha@example.com", "password": "long enough"}
HOSTILE_NAME = "<img src=x onerror=a()>"
VETERANS = ("Buyer", "Tabitha", "Sleeper", "Host", "Stranger", "Rover")
FIRST_ZONE, SECOND_ZONE = list(bundled_catalog().zones.values())[:2]
PLAIN_WORDS = {
    502: re.compile(r"^The server cannot be reached\. Try again in a moment\.Try again"),
    500: re.compile(r"^Something went wrong\. Try again, or reload the page\.Try again"),
}
LOOK_AGAIN = "document.dispatchEvent(new Event('visibilitychange'))"


async def populate(directory):
    """A token for each veteran."""
    tokens = {}
    async with serving(str(directory / "relica.db"), secret=SECRET) as booted:
        for name in VETERANS:
            hero = await new_hero(booted, name=name)
            riches = Trade(balances={"xp": 20_000, "gold": 5000})
            await booted.server.game("hunt").trade(hero.id, lambda _, riches=riches: riches)
            await hero.post("/away/seen", {})
            tokens[name] = hero.client.token
    return tokens


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require_page("index")
    directory = tmp_path_factory.mktemp("mishaps")
    with ThreadPoolExecutor() as elsewhere:  # Playwright may hold this thread's event loop.
        tokens = elsewhere.submit(asyncio.run, populate(directory)).result()
    with ServerProcess(directory, "--speed", "2", env={"RELICA_SECRET": SECRET}) as process:
        process.tokens = tokens
        yield process


def answer_with(status, body, route):
    route.fulfill(status=status, body=body, content_type="text/html")


def party(page):
    return page.get_by_role("list", name="Party")


def choose(page, zone):
    open_tab(page, "Map")
    page.locator(".banner").first.click()
    button(page, zone["name"]).click()


def hunt_in(page, zone):
    choose(page, zone)
    button(page, re.compile("(Hunt|Travel) here")).click()
    expect_hunting(page, zone)


def expect_hunting(page, zone):
    expect(page.locator(".place h2")).to_have_text(zone["name"])
    expect(button(page, "Leave")).to_be_enabled()


def expect_way_out(page):
    address = page.url
    button(page, "Account").click()
    expect(button(page, "Sign out")).to_be_visible()
    page.go_back()
    expect(page).to_have_url(address)


def test_a_change_is_made_once_whatever_befalls_its_request(server, browser, faulty):
    browser.allow("status of 50[02]")
    proxy = faulty(server.port)
    page = open_hunt(browser, f"{proxy.url}/#play=shop", token=server.tokens["Buyer"])
    buy, price = button(page, "Buy Healing Draught"), bundled_catalog().potions["healing"]["price"]

    def expect_bought(count):
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        expect(page.locator(".summary .gold")).to_have_text(f"{5000 - count * price:,} gold")
        hero = ask(page)
        assert (hero["gold"], hero["potions"]["healing"]) == (5000 - count * price, 3 + count)

    proxy.lose_reply("POST .*/potions")
    buy.click()
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    with page.expect_response("**/potions"):
        button(page, "Try again").click()
    expect_bought(1)
    buy.dblclick(delay=100)  # Slow enough for the first reply to come between the clicks.
    expect_bought(2)

    for status, body in ((502, "<h1>502 Bad Gateway</h1>"), (500, "KeyError: 'potion_id'")):
        page.route("**/potions", partial(answer_with, status, body), times=1)
        buy.click()
        expect(page.locator(".notice.bad")).to_have_text(PLAIN_WORDS[status])
        button(page, "Not now").click()

    held = proxy.hang_reply("POST .*/potions")
    buy.click()
    held.wait()
    expect(buy).to_have_attribute("aria-busy", "true")
    open_tab(page, "Talents")
    talents = page.get_by_role("tabpanel").locator(".entry")
    button(talents.nth(0), "Learn").dblclick(delay=100)
    expect(talents.nth(0).get_by_role("img", name="Rank 1 of")).to_be_visible()
    open_tab(page, "Shop")
    buy.click()
    button(page, "Heroes").click()
    expect(page.get_by_role("dialog")).to_contain_text("The server is slow to answer")
    button(page, "Stop waiting").click()
    with page.expect_response("**/potions"):
        button(page, "Try again").click()
    page.keyboard.press("Escape")
    expect_bought(3)

    open_tab(page, "Talents")
    unheard = proxy.hang("POST .*/watching", times=None)  # Or the page might learn of it first.
    other = bundled_catalog().describe()["classes"][0]["talents"][1]["id"]
    ask(page, "~/talents/learn", {"talent": other})
    button(talents.nth(0), "Learn").click()
    expect(talents.nth(0).get_by_role("img", name="Rank 2 of")).to_be_visible()
    expect(talents.nth(1).get_by_role("img", name="Rank 1 of")).to_be_visible()
    unheard.release()

    proxy.lose_reply("POST .*/talents$")
    button(page, "Reset").click()
    expect(button(page, "Reset")).to_be_disabled()
    button(page, "Not now").click()
    button(talents.nth(0), "Learn").click()
    with page.expect_response("**/talents") as second_reset:  # It is no repeat of the first.
        button(page, "Reset").click()
    assert second_reset.value.json()["talents"] == {}

    choose(page, FIRST_ZONE)  # Where the hero cannot fall, since the fallen do not drink.
    proxy.lose_reply("POST /matchmake/")
    button(page, "Start the hunt").click()
    button(page, "Try again").click()
    expect(button(page, "Leave")).to_be_enabled()
    button(page, "Drink Healing Draught, 6 left").dblclick(delay=100)
    with page.expect_websocket():  # Or Leave might be disabled just as it is clicked.
        proxy.cut()
    button(page, "Leave").click()
    expect(page.get_by_text("Back in town")).to_be_visible()
    assert ask(page)["potions"]["healing"] == 5


def test_tabs_follow_travel_deletion_and_the_end_of_a_sign_in(server, browser):
    browser.allow("status of (401|404|522|524)")
    first = open_hunt(browser, server.url, token=server.tokens["Tabitha"])
    expect(button(first, "Start the hunt")).to_be_visible()
    first.evaluate(f"token => {TOKEN} = token", ask(first, "auth/register", LOGIN)["token"])
    first.reload()
    second = open_hunt(browser, server.url)
    device = open_hunt(browser, server.url, token=first.evaluate(TOKEN), stranger=True)
    for zone in (FIRST_ZONE, SECOND_ZONE):
        hunt_in(second, zone)
        expect_hunting(first, zone)
        device.evaluate(LOOK_AGAIN)
        expect_hunting(device, zone)
    assert not any(page.get_by_text("Back in town").count() for page in (first, second, device))
    device.close()

    open_tab(second, "Shop")
    claims = jwt.decode(second.evaluate(TOKEN), SECRET, ["HS256"])
    take_token(second, jwt.encode({**claims, "exp": int(time.time()) - 1}, SECRET))
    form = second.get_by_role("dialog", name="Sign in")
    form.get_by_label("Email").fill(LOGIN["email"])
    assert not re.search("token|bearer", second.locator("body").inner_text(), re.IGNORECASE)
    form.get_by_label("Password", exact=True).fill(LOGIN["password"])
    second.keyboard.press("Enter")
    expect(second.get_by_role("tabpanel", name="Shop")).to_be_visible()
    for page in (first, second):
        expect_hunting(page, SECOND_ZONE)
        expect(page.get_by_role("dialog")).to_have_count(0)

    button(second, "Heroes").click()
    button(second, "New hero").click()
    create_hero(second, "Spare")
    expect(button(second, "Start the hunt")).to_be_visible()
    button(second, "Heroes").click()
    button(second, "Delete Tabitha").dblclick(delay=100)
    expect(second.get_by_role("dialog", name="Delete this hero?")).to_contain_text("Tabitha")
    second.go_back()
    expect(second.get_by_role("dialog")).to_have_count(1)
    assert len(ask(second, "api/heroes")) == 2
    button(second, "Delete Tabitha").click()
    button(second, "Delete for good").click()
    expect(first.get_by_role("heading", level=1)).to_contain_text("Spare")
    assert [hero["name"] for hero in ask(second, "api/heroes")] == ["Spare"]

    second.keyboard.press("Escape")
    token = second.evaluate(TOKEN)
    button(second, "Account").click()
    button(second, "Sign out").click()
    with second.expect_response("**/auth/logout"):
        button(second.get_by_role("dialog", name="Sign out?"), "Sign out").first.click()
    for page in (first, second):
        expect(button(page, "Play now")).to_be_visible()
        expect(page.get_by_role("tab")).to_have_count(0)
    headers = {"Authorization": f"Bearer {token}"}
    assert first.request.get(f"{server.url}/auth/userdata", headers=headers).status == 401


def test_time_away_starts_at_the_last_look_though_the_server_was_killed(server, browser, faulty):
    proxy = faulty(server.port)
    page = open_hunt(browser, proxy.url, token=server.tokens["Sleeper"])
    hunt_in(page, FIRST_ZONE)
    expect(page.locator(".summary .gold")).not_to_have_text("5,000 gold")
    looked_at = time.time()
    with page.expect_response("**/watching") as beat:  # By the page's own timer.
        pass
    watched_xp = beat.value.json()["xp"]
    server.kill()
    page.close()

    with closing(sqlite3.connect(server.directory / "relica.db")) as database, database:
        database.execute(
            "UPDATE hunt_marks SET seen = json_set(seen, '$.at_ms', at_ms - 15000)"
        )  # As if the player came back 15 s later.
    server.start()
    token, hero = server.tokens["Sleeper"], beat.value.url.rpartition("/")[0]
    headers = {"Authorization": f"Bearer {token}"}
    while (xp := page.context.request.get(hero, headers=headers).json()["xp"]) <= watched_xp:
        time.sleep(0.1)
    page = open_hunt(browser, proxy.url)
    summary = page.get_by_role("dialog", name="While you were away")
    seconds, gained = re.search(r"for (\d+) s.*\+([\d,]+) XP", summary.text_content()).groups()
    assert 15 <= int(seconds) <= 16 + time.time() - looked_at
    assert 0 < int(gained.replace(",", "")) <= ask(page)["xp"] - watched_xp
    assert xp > watched_xp > 20_000

    with page.expect_response("**/watching"):
        page.go_back()
    expect(summary).to_be_hidden()
    with page.expect_response("**/watching"):
        page.reload()
    expect(summary).to_be_hidden()
    button(page, "Leave").click()
    expect(button(page, "Start the hunt")).to_be_visible()


def test_an_invitation_keeps_its_seats_and_always_leads_to_play(server, browser):
    browser.allow("status of 522")
    host = open_hunt(browser, server.url, token=server.tokens["Host"])
    hunt_in(host, SECOND_ZONE)
    button(host, "Invite a friend").click()
    button(host, "Move to a private portal").click()
    link = host.get_by_label("Link").input_value()
    host.keyboard.press("Escape")

    rover = open_hunt(browser, server.url, token=server.tokens["Rover"], stranger=True)
    hunt_in(rover, SECOND_ZONE)
    assert ask(rover)["roomId"] not in link
    rover.goto(link)
    expect(button(rover, "Leave that hunt")).to_be_in_viewport()
    button(rover, "Leave that hunt and join as Rover").click()
    expect(party(host)).to_contain_text("Rover")
    expect_hunting(rover, SECOND_ZONE)
    rover.close()

    novice = open_hunt(browser, link, stranger=True)
    expect(novice.get_by_text(f"a hero of level {SECOND_ZONE['level']}")).to_be_visible()
    for name in ("Sign in", "Build a hero for my own hunt"):
        expect(button(novice, name)).to_be_in_viewport(ratio=0.99)
    button(novice, "Build a hero for my own hunt").click()
    expect(button(novice, "Sign in")).to_be_visible()
    create_hero(novice, HOSTILE_NAME)
    novice.get_by_role("switch", name="Private portal").click()
    button(novice, "Start the hunt").click()
    button(novice, "Invite a friend").click()
    link = novice.get_by_label("Link").input_value()

    newcomer = open_hunt(browser, link, stranger=True)
    expect(party(newcomer)).to_contain_text(HOSTILE_NAME)
    button(newcomer, "Build a hero and join").click()
    newcomer.reload()
    create_hero(newcomer, "Bo")
    expect(novice.locator(".party")).to_contain_text("Bo")
    for viewer in (novice, newcomer):
        expect(viewer.locator("img[src=x]")).to_have_count(0)

    newcomer.goto(f"{server.url}/#room=gone")
    expect(newcomer.get_by_role("heading", name="This hunt has ended")).to_be_visible()
    expect_way_out(newcomer)
    button(newcomer, "Play my own hunt").click()
    expect_hunting(newcomer, FIRST_ZONE)


def test_back_forward_and_reload_stay_on_the_site(server, browser):
    page = open_hunt(browser, server.url, token=server.tokens["Stranger"])
    open_tab(page, "Shop")
    button(page, "Heroes").click()
    heroes, shop = page.get_by_role("dialog"), page.get_by_role("tabpanel", name="Shop")
    expect(heroes).to_be_visible()
    page.reload()
    expect(heroes).to_contain_text("Stranger")
    page.go_back()
    expect(heroes).to_be_hidden()
    expect(shop).to_be_visible()
    page.go_forward()
    button(heroes, "Close").click()
    button(page, "Account").click()
    button(page, "Close").click()
    expect(page).to_have_url(f"{server.url}/#play=shop")
    assert overlaps(page, "header button, .summary > *") == []

    page.go_back()  # Past the dialogs that were closed.
    expect(page.get_by_role("tabpanel", name="Map")).to_be_visible()
    page.go_back()
    expect(button(page, "Continue as Stranger")).to_be_visible()
    page.goto("about:blank")
    page.goto(f"{server.url}/#games")  # Where the other games' "More games" leads.
    for name in ("Naval", "Lanes"):
        expect(page.get_by_role("link", name=name)).to_be_in_viewport()
    assert overlaps(page, "header a, header button") == []

    for address in ("#games", "#create", "#play=gear"):
        page.goto(f"{server.url}/{address}")
        expect_way_out(page)

    for nonsense in ("#play=%&account=x&asking&", "#%E0%A4%A", "#room="):
        page.goto(f"{server.url}/{nonsense}")
        expect(page).to_have_url(f"{server.url}/#play=map")
