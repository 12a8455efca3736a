import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import require_page
from tests.support.command import run_relica
from tests.support.faulty import FaultyProxy
from tests.support.server import ServerProcess
from tests.web.layout import overlaps
from tests.web.silence import TRACK_INTERVALS, outlive_a_silent_socket

PHONE = (390, 700)
SMALL = (640, 400)

# The next command on its way to this page's Python is lost.
LOSE_A_COMMAND = """() => {
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (request) {
        const [tick, commands] = JSON.parse(request.argumentsJson ?? "[]");
        if (request.target?.endsWith("turn") && commands.length) {
            window.lostTick = commands.shift()[0];
            request.argumentsJson = JSON.stringify([tick, commands]);
            Worker.prototype.postMessage = post;
        }
        post.call(this, request);
    };
}"""
# A hit-stop without end: nothing is drawn from now on.
STOP_DRAWING = "() => { window.requestAnimationFrame = () => 0; }"
ADD_AN_EXPIRED_SEAT = """room => {
    const seat = { token: `${room}:expired`, savedAt: Date.now(), vacated: true };
    localStorage[`relica.seat.${room}.gone`] = JSON.stringify(seat);
}"""
# As on plain HTTP, anywhere but localhost.
WITHOUT_LOCKS = "delete Navigator.prototype.locks"
BRIEF_NOTICES = """() => {
    const later = setTimeout;
    window.setTimeout = (action, ms) => later(action, ms === 8000 ? 0 : ms);
}"""
KEEP_NOTICES = """() => {
    const notice = document.getElementById("notice");
    window.notices = "";
    const keep = () => (notices += notice.textContent);
    new MutationObserver(keep).observe(notice, { childList: true });
}"""


@pytest.fixture(autouse=True)
def built():
    require_page("lanes")


def keep_pressing(digit):
    press = f"dispatchEvent(new KeyboardEvent('keydown', {{ code: 'Digit{digit}' }}))"
    return f"() => {{ setInterval(() => {press}, 150); }}"


def replay(directory, *arguments):
    done = run_relica("replay", *arguments, cwd=directory)
    assert done.returncode == 0, done.stderr
    return done.stdout


def download(page, file):
    with page.expect_download() as started:
        page.click("#recording")
    started.value.save_as(file)
    return json.loads(file.read_text())


def test_two_browsers_end_alike_under_delay_and_a_divergence_is_told_and_repaired(
    browser, tmp_path
):
    with (
        ServerProcess(tmp_path, "--speed", "15") as server,
        FaultyProxy(server.port, latency=0.03) as near,
        FaultyProxy(server.port, latency=0.15) as far,
    ):
        # The pages play by themselves, so that a slow test misses nothing of a fast match.
        ada = browser.open(f"{near.url}/lanes", size=SMALL)
        bo = browser.new_tab(size=PHONE, stranger=True)
        for script in (KEEP_NOTICES, keep_pressing(3)):
            ada.evaluate(script)
        for script in (KEEP_NOTICES, keep_pressing(5), LOSE_A_COMMAND, STOP_DRAWING):
            bo.add_init_script(f"addEventListener('DOMContentLoaded', {script})")
        ada.click("#invite")
        expect(ada.locator("#link")).to_be_visible()
        bo.goto(ada.input_value("#link").replace(near.url, far.url))

        expect(ada.locator("#verdict")).to_have_text("Victory")
        expect(bo.locator("#verdict")).to_have_text("Defeat")
        assert ada.text_content("#proof") == bo.text_content("#proof")
        recording = download(ada, tmp_path / "match.json")
        tick = (bo.evaluate("lostTick") // 20 + 1) * 20
        assert f"Your game fell out of step at tick {tick}," in bo.evaluate("notices")
        assert f"Your rival's game fell out of step at tick {tick}," in ada.evaluate("notices")
        assert ada.text_content("#proof").startswith(f"Tick {recording['ticks']} ")

    assert [(found["tick"], found["player"]) for found in recording["divergences"]] == [(tick, "1")]
    assert server.log.count("diverged") == 1
    assert {command["player"] for command in recording["commands"]} == {"0", "1"}
    assert replay(tmp_path, "match.json") == replay(tmp_path, recording["room_id"])


def test_a_quick_match_outlives_a_silent_socket_and_a_closed_tab(browser, faulty, tmp_path):
    browser.allow("status of 52[24]")
    with ServerProcess(tmp_path) as server:
        proxy = faulty(server.port)
        page = browser.new_tab(size=SMALL)
        page.add_init_script(TRACK_INTERVALS)
        page.add_init_script(WITHOUT_LOCKS)
        page.goto(f"{proxy.url}/lanes")
        page.click("#quick")
        expect(page.locator("#link")).to_be_visible()
        first_link = page.url
        server.restart()
        expect(page.locator("#link")).not_to_have_value(first_link)
        page.click("#add-bot")
        expect(page.locator("#income")).to_have_text("+14/s")
        outlive_a_silent_socket(page, proxy)
        page.click("#mine")
        expect(page.locator("#income")).to_have_text("+18/s")

        link = page.url
        page.close()
        page = browser.new_tab(size=SMALL)
        page.add_init_script(WITHOUT_LOCKS)
        download_of_python = proxy.hang("/engine.zip")
        with page.expect_request("**/engine.zip"), page.expect_websocket():
            page.goto(link)  # The seat is taken back however long Python takes.
        download_of_python.release()
        expect(page.locator("#income")).to_have_text("+18/s")
        page.on("dialog", lambda dialog: dialog.accept())
        page.click("#resign")
        expect(page.locator("#reason")).to_have_text("You resigned.")
        assert download(page, tmp_path / "match.json")["divergences"] == []

        server.restart()
        page.reload()
        expect(page.locator("#reason")).to_have_text("You resigned.")
        assert download(page, tmp_path / "again.json") == json.loads(
            (tmp_path / "match.json").read_text()
        )


def test_a_quick_match_is_awaited_through_a_reload_and_a_long_absence_has_a_result(
    browser, faulty, tmp_path
):
    browser.allow("status of (404|52[24])")
    with ServerProcess(tmp_path, "tests.web.impatient:server") as server:
        proxy = faulty(server.port)
        page = browser.open(f"{proxy.url}/lanes", size=SMALL)
        page.click("#quick")
        expect(page.locator("#link")).to_be_visible()
        page.reload()
        expect(page.locator("#link")).to_be_visible()
        with proxy.offline():
            expect(page.locator("#notice")).to_have_text("Reconnecting…")
        expect(page.locator("#notice")).to_be_empty()
        page.click("#add-bot")
        expect(page.locator("#resign")).to_be_visible()

        recording = f"{server.url}/api/lanes/recordings/{page.url.partition('match=')[2]}"
        with proxy.offline():
            while not page.request.get(recording).ok:
                page.wait_for_timeout(100)
        expect(page.locator("#reason")).to_have_text("Every player was away too long.")
        assert download(page, tmp_path / "match.json") == page.request.get(recording).json()


def test_an_invitation_is_reopened_while_it_waits_and_a_second_tab_is_the_rival(browser, tmp_path):
    browser.allow("status of 524")
    with ServerProcess(tmp_path) as server:
        first = browser.open(f"{server.url}/lanes", size=SMALL)
        first.click("#invite")
        expect(first.locator("#link")).to_be_visible()
        link = first.input_value("#link")
        first.close()
        host = browser.open(link, size=SMALL)
        expect(host.locator("#link")).to_be_visible()

        host.evaluate(ADD_AN_EXPIRED_SEAT, link.partition("match=")[2])
        rival = browser.open(link, size=SMALL)
        expect(rival.locator("#resign")).to_be_visible()
        host.evaluate(BRIEF_NOTICES)
        rival.goto("data:,")
        expect(host.locator("#notice")).to_have_text("Your rival has lost connection…")
        host.evaluate("new Promise((done) => setTimeout(done))")
        expect(host.locator("#notice")).to_have_text("Your rival has lost connection…")
        browser.switch_to(host)
        host.set_viewport_size({"width": 320, "height": 568})
        assert overlaps(host, "header > *, #resign, #notice, .purse, .card") == []

        browser.switch_to(rival)
        rival.goto(link)
        expect(host.locator("#notice")).to_be_empty()
        rival.on("dialog", lambda dialog: dialog.accept())
        rival.click("#resign")
        expect(host.locator("#reason")).to_have_text("Your rival resigned.")


def test_a_match_alone_needs_no_server_and_its_recording_verifies(browser, tmp_path):
    with ServerProcess(tmp_path) as server:
        page = browser.open(f"{server.url}/lanes", size=PHONE)
        page.click("#alone")
        page.click("#pike")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE[0]
    expect(page.locator("body")).to_have_attribute("data-tick", re.compile(r"^([3-9]\d|\d{3,})$"))
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#resign")

    recording = download(page, tmp_path / "alone.json")
    assert {command["player"] for command in recording["commands"]} == {"0", "1"}
    assert '{"reason":"resign","winner":"1"}' in replay(tmp_path, "alone.json")


def test_the_menu_outlasts_a_failed_download_and_leads_to_the_other_games(browser, tmp_path):
    browser.allow("ERR_FAILED")
    with ServerProcess(tmp_path) as server:
        page = browser.open(f"{server.url}/healthz", size=PHONE)
        guest = page.request.post(f"{server.url}/auth/anonymous", data={}).json()["token"]
        signed_in = {"Authorization": f"Bearer {guest}"}
        page.request.post(f"{server.url}/api/heroes", data={"name": "Ada"}, headers=signed_in)
        page.evaluate("token => localStorage['colyseus-auth-token'] = token", guest)
        page.route("**/assets/worker-*", lambda route: route.abort())
        page.goto(f"{server.url}/lanes")
        expect(page.locator("#notice")).to_contain_text("could not be downloaded")

        page.get_by_role("link", name="More games").click()
        expect(page.get_by_role("button", name="Continue as Ada")).to_be_visible()
        expect(page.get_by_role("link", name="Naval")).to_be_visible()
        page.close()
