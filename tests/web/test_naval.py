import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import require_page
from tests.support.server import ServerProcess
from tests.web.layout import overlaps
from tests.web.silence import TRACK_INTERVALS, outlive_a_silent_socket

SIZE = (760, 520)
HAS_TURNED = """([name, start]) => {
    const hull = document.querySelector(`.fleets [aria-label="${name}"] path`);
    return Math.abs(((hull.transform.baseVal[0].angle - start + 540) % 360) - 180) > 20;
}"""


@pytest.fixture(autouse=True)
def built():
    require_page("naval")


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def marker(page, ship):
    return page.locator(".fleets").get_by_label(ship)


def heading(page, ship):
    return marker(page, ship).locator("path").evaluate("hull => hull.transform.baseVal[0].angle")


def build_duel(browser, url, kind):
    """Petrel against Harrier."""
    page = browser.open(url, size=SIZE)
    for side in ("Blue fleet", "Red fleet"):
        for name in ("Remove Frigate", "Remove Sloop", f"+ {kind}"):
            press(page.get_by_role("region", name=side), name)
    return page


def test_each_steers_their_own_ship_and_a_closed_page_hands_over_and_takes_back(
    browser, faulty, tmp_path
):
    with ServerProcess(tmp_path, "tests.web.impatient:server", "--speed", "3") as server:
        host = build_duel(browser, f"{server.url}/naval?fps", "Ship of the line")
        press(host, "Host for friends")
        link = host.get_by_label("Link to this battle").input_value()
        proxy = faulty(server.port)
        link = link.replace(server.url, proxy.url)
        guest = browser.open(link, size=SIZE, stranger=True)
        name = guest.get_by_test_id("me").inner_text()
        assert re.fullmatch(r"Guest \d{4}", name)
        guest.get_by_label("Your name").fill("Bo")
        press(guest, "Use this name")
        press(guest.get_by_role("group", name="Harrier"), "Take")
        expect(host.get_by_role("group", name="Harrier")).to_contain_text("Bo")
        expect(host.get_by_role("button", name="Start the battle")).to_be_disabled()
        press(guest, "Ready")
        press(host, "Start the battle")

        petrel, harrier = heading(host, "Petrel"), heading(guest, "Harrier")
        guest.keyboard.down("a")
        for page in (host, guest):
            page.wait_for_function(HAS_TURNED, arg=["Harrier", harrier])
        guest.keyboard.up("a")
        assert heading(host, "Petrel") == heading(guest, "Petrel") == petrel

        window = guest.context
        guest.close()
        host.get_by_label("Turn to starboard").hover()
        host.mouse.down()
        host.wait_for_function(HAS_TURNED, arg=["Petrel", petrel])
        host.mouse.up()
        expect(marker(host, "Harrier")).to_have_attribute("data-npc", "true")

        guest = window.new_page()
        guest.add_init_script(TRACK_INTERVALS)
        guest.goto(link)
        expect(guest.get_by_role("heading", name="Harrier")).to_be_visible()
        expect(marker(host, "Harrier")).to_have_attribute("data-npc", "false")
        outlive_a_silent_socket(guest, proxy)
        press(guest, "Furled")
        furled = guest.get_by_role("button", name="Furled")
        expect(furled).to_have_attribute("aria-pressed", "true")
        # A ship that was left to sail for long may be at the sea's edge, which matters more.
        advice = re.compile(r"^(Your sails are furled|Shoal water! Turn back)\.$")
        expect(guest.locator(".advice")).to_have_text(advice)
        expect(host.locator(".fps")).to_have_text(re.compile(r"\d+ fps, [\d.]+% repeated"))

        guest.set_viewport_size({"width": 320, "height": 568})
        assert overlaps(guest, ".hud > *") == []
        press(guest, "Leave")  # With no listener, the question is answered "no".
        guest.on("dialog", lambda dialog: dialog.accept())
        press(guest, "Leave")
        expect(guest.get_by_role("link", name="More games")).to_be_visible()


def test_a_named_host_fights_to_a_result_and_a_dead_link_says_so(browser, tmp_path):
    browser.allow("status of 522")
    with ServerProcess(tmp_path, "--speed", "400") as server:
        page = browser.open(f"{server.url}/naval?battle=gone", size=SIZE)
        expect(page.get_by_role("heading")).to_contain_text("This battle has ended")
        for name in ("Back to port", "Sign in", "I am new here"):
            press(page, name)
        form = {"Name": "<b>Ada</b>", "Email": "ada@example.com", "Password": "weather"}
        for label, text in form.items():
            page.get_by_label(label).fill(text)
        press(page, "Create account")
        expect(page.get_by_text("Signed in as <b>Ada</b>")).to_be_visible()
        press(page, "Host for friends")
        press(page, "Start the battle")
        result = re.compile("Victory|Defeat|Battle over")
        expect(page.get_by_role("heading", name=result)).to_be_visible()
        expect(page.get_by_role("row", name="Petrel")).to_contain_text("<b>Ada</b>")
        for name in ("New battle", "Sign out", "Host for friends"):
            press(page, name)
        expect(page.get_by_test_id("me")).to_contain_text("Guest")


def test_the_same_simulation_plays_alone_with_the_server_gone(browser, faulty, tmp_path):
    with ServerProcess(tmp_path) as server:
        proxy = faulty(server.port)
        proxy.lose_reply("/assets/worker-")
        page = build_duel(browser, f"{proxy.url}/naval", "Sloop")
        press(page, "Play alone")
        expect(page.get_by_role("heading")).to_contain_text("could not be downloaded")
        press(page, "Back to port")
        press(page, "Play alone")
        start = heading(page, "Petrel")
        page.evaluate("document.fonts.ready")
    page.keyboard.down("ArrowRight")
    page.keyboard.press("q")
    expect(page.get_by_label("Fire to port")).to_contain_text("Loading")
    page.get_by_label("Fire to starboard").press("Enter")
    expect(page.get_by_label("Fire to starboard")).to_contain_text("Loading")
    page.wait_for_function(HAS_TURNED, arg=["Petrel", start])
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => history.back())")
    asked.value.dismiss()
    expect(page.get_by_label("Fire to port")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.evaluate("history.back()")
    expect(page.get_by_role("link", name="More games")).to_be_visible()
