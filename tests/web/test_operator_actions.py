"""An operator looks after a player in a browser, over a network that loses replies."""

import json
import re
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from tests.operator.game import MARKUP, PASSWORD
from tests.support.browser import require_page
from tests.support.server import ServerProcess

GOLD = 10**30 + 1


@pytest.fixture
def server(tmp_path):
    require_page("operator")
    env = {"RELICA_OPERATOR_PASSWORD": PASSWORD}
    arguments = ("tests.operator.acting:server", "--seat-seconds", 600)
    with ServerProcess(tmp_path, *arguments, env=env) as process:
        yield process


def post(server, path, **body):
    headers = {"Content-Type": "application/json"}
    with urlopen(Request(server.url + path, json.dumps(body).encode(), headers)) as reply:
        return json.load(reply)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def sign_in(page):
    page.get_by_label("Your name").fill("Grace")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")


def begin(opener, **fields):
    opener.click()
    dialog = opener.page.get_by_role("dialog")
    for label, text in {"Reason": "Ticket 7", **fields}.items():
        dialog.get_by_label(label).fill(text)
    return dialog


def finish(dialog, verb, outcome):
    button(dialog, verb).dblclick()
    expect(dialog.locator(".outcome")).to_contain_text(outcome)
    button(dialog, "Close").click()


def fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.set_viewport_size({"width": 1280, "height": 800})


def test_an_operator_finds_a_player_and_each_action_happens_once(browser, server, faulty):
    browser.allow("status of 40[019]")
    signed_up = post(server, "/auth/register", email="ada@example.com", password="secret")
    post(server, "/heroes", account=signed_up["user"]["id"], name=f"Brünhilde {MARKUP}")
    post(server, "/jobs")
    proxy = faulty(server.port)
    page = browser.open(f"{proxy.url}/operator#players")
    fits_a_phone(page)
    sign_in(page)
    page.get_by_label("Id, name or email").fill("brün")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_contain_text(["ada@example.com"])
    fits_a_phone(page)
    with proxy.offline():
        page.get_by_role("link", name="Brünhilde").click()
        expect(page.get_by_role("alert")).to_have_text("the server does not answer")
    button(page, "Try again").click()
    player, items = region(page, "Player"), region(page, "Items")
    expect(player).to_contain_text(f"{GOLD:,} gold")

    dialog = begin(button(player, "Grant"), Amount=str(GOLD))
    lost = proxy.lose_reply("POST .*/actions/grant")
    button(dialog, "Grant").dblclick()
    lost.wait()
    expect(dialog.get_by_role("alert")).to_contain_text("may or may not have been done")
    expect(dialog.get_by_label("Amount")).to_be_disabled()
    fits_a_phone(page)
    server.restart()
    finish(dialog, "Try again", f"+{GOLD} gold")
    expect(player).to_contain_text(f"{2 * GOLD:,} gold")
    expect(region(page, "Actions").locator("tbody tr")).to_have_text([re.compile("Grace.*Ticket")])

    dialog = begin(button(player, "Take back"), Amount=str(3 * GOLD))
    button(dialog, "Take back").click()
    expect(dialog.get_by_role("alert")).to_contain_text(f"only {2 * GOLD} gold. Nothing was done")
    dialog.get_by_label("Amount").fill(f"{2 * GOLD - 5:,}")
    expect(dialog).to_contain_text(f"from {2 * GOLD:,} to 5.")
    finish(dialog, "Take back", "Trade")
    expect(player).to_contain_text("Balances5 gold")
    button(items, "Next").click()
    expect(items.locator("tbody tr")).to_have_count(5)
    finish(begin(button(items, "Take").first), "Take back", "-item")
    expect(player).to_contain_text("Items24")
    region(page, "Actions").get_by_text("Data", exact=True).click()
    expect(region(page, "Actions").get_by_text('{"sword":')).to_be_visible()
    finish(begin(button(page, "Ban"), **{"is told": MARKUP}), "Ban", "Banned")
    expect(button(page, "Unban")).to_be_visible()
    expect(region(page, "History").locator("tbody tr")).to_have_count(5)
    expect(items.locator("tbody tr")).to_have_count(20)
    fits_a_phone(page)

    page.evaluate("sessionStorage.setItem('relica-operator-token', 'expired')")
    button(page, "Refresh").click()
    expect(page.get_by_text("Your sign-in has ended")).to_be_visible()
    sign_in(page)
    dialog = begin(button(page, "Delete"), **{"to confirm": "no"})
    button(dialog, "Delete").click()
    expect(dialog.get_by_role("alert")).to_contain_text("to confirm")
    dialog.get_by_label("to confirm").fill("delete")
    finish(dialog, "Delete", "Deleted")
    expect(page.get_by_text("It may have been deleted")).to_be_visible()
    expect(region(page, "Actions").locator("tbody tr").first).to_contain_text("Delete the account")

    page.get_by_role("link", name="Jobs", exact=True).click()
    expect(page.locator("tbody tr")).to_have_count(2)
    fits_a_phone(page)
    finish(begin(button(page, "Discard").first), "Discard", "1 job will never run")
    finish(begin(button(page, "Run all again")), "Run again", "1 job will run again")
    expect(page.get_by_text("No job has failed")).to_be_visible()

    with proxy.offline():
        page.get_by_role("link", name="Record", exact=True).click()
        expect(page.get_by_role("alert")).to_have_text("the server does not answer")
    button(page, "Try again").click()
    expect(page.locator("tbody tr")).to_have_count(8)
    fits_a_phone(page)
    assert page.locator("img").count() == 0
