"""An operator's way from a bad deploy to the end of it, and through an outage."""

import json
import re
from contextlib import ExitStack
from urllib.request import Request, urlopen

from playwright.sync_api import expect

from tests.operator.game import MARKUP, PASSWORD
from tests.support.browser import require_page
from tests.support.postgres import Cluster
from tests.support.server import ServerProcess
from tests.web.test_operator import press, region, sign_in

ROOMS = 52


def post(server, path, body, token=""):
    headers = {"Content-Type": "application/json"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    with urlopen(Request(server.url + path, json.dumps(body).encode(), headers)) as reply:
        return json.load(reply)


def deposit(server, floor=0):
    guest = post(server, "/auth/anonymous", {"options": {"name": MARKUP}})
    post(server, "/matchmake/create/vault", {"floor": floor}, guest["token"])


def tile(page, label):
    return page.locator(".tile", has=page.get_by_text(label, exact=True)).locator("dd")


def confirm(page, verb):
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Reason").fill("a bad deploy")
    dialog.get_by_role("button", name=verb, exact=True).click()
    outcome = dialog.locator(".outcome").inner_text()
    dialog.get_by_role("button", name="Close", exact=True).click()
    return outcome


def fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.wait_for_function("() => document.documentElement.scrollWidth === 320")
    page.set_viewport_size({"width": 1280, "height": 800})


def test_a_bad_deploy_and_an_outage(browser, faulty, tmp_path):
    require_page("operator")
    browser.allow("status of (500|503)")
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster(fsync="off"))
        flags = ("--db", cluster.new_database(), "--speed", 20, "--seat-seconds", 600)
        env = {"RELICA_OPERATOR_PASSWORD": PASSWORD}
        server = ServerProcess(tmp_path, "tests.operator.clumsy:server", *flags, env=env)
        proxy = faulty(stack.enter_context(server).port)
        page = browser.open(f"{proxy.url}/operator")
        sign_in(page)
        expect(page.get_by_text("Nothing needs attention.")).to_be_visible()
        with proxy.offline():
            expect(page.get_by_text("Out of date")).to_be_visible()
            expect(page.get_by_text("Nothing needs attention.")).to_be_hidden()
            fits_a_phone(page)
        expect(page.get_by_text("Out of date")).to_be_hidden()

        for floor in (1, *[0] * ROOMS):
            deposit(server, floor)
        page.request.get(f"{server.url}/price/sword")
        problems = page.get_by_role("list", name="Needs attention")
        expect(problems).to_contain_text(f"{ROOMS + 1} rooms paused by a fault")
        expect(problems).to_contain_text("1 kind of error")
        fits_a_phone(page)
        press(page, "See why", "link")
        group = page.locator(".fault", has_text="KeyError: 'rate'")
        expect(page.locator(".fault h2")).to_contain_text([f"{ROOMS} rooms", "1 room", "1 error"])
        expect(group).to_contain_text("vault release 1 (the latest)")
        fits_a_phone(page)

        press(page, f"{ROOMS} players waiting", "link")
        expect(page.locator(".people li")).to_have_count(50)
        press(page, "Next page")
        expect(page.locator(".people li")).to_contain_text([MARKUP] * 2)
        fits_a_phone(page)
        player = page.locator(".people a").first.inner_text()
        press(page, player, "link")
        expect(page.locator("main")).to_contain_text("coins")
        page.go_back()
        page.locator("tbody a").first.click()
        expect(region(page, "Paused")).to_contain_text("KeyError: 'rate'")
        fits_a_phone(page)
        press(page, "End")
        expect(page.get_by_role("dialog")).to_contain_text("Every player can leave")
        assert confirm(page, "End").startswith("Ended 1 room.")
        expect(region(page, "Ended by a fault")).to_be_visible()

        press(page, "Faults", "link")
        group.get_by_text("Traceback", exact=True).click()
        group.get_by_role("button", name="Resume").click()
        assert f"Paused again, with nothing lost: {ROOMS - 1} rooms" in confirm(page, "Resume")
        expect(group).to_contain_text(f"{2 * ROOMS - 1} in all")
        expect(group.locator("pre", has_text="most recent call last")).to_be_visible()
        group.get_by_role("button", name="End").click()
        expect(page.get_by_role("dialog")).to_contain_text("They lose the time since the pause")
        fits_a_phone(page)
        assert confirm(page, "End").startswith(f"Ended {ROOMS - 1} rooms.")
        expect(group).to_contain_text("pauses, now over")

        plain = post(server, "/matchmake/create/clumsy", {})["roomId"]
        cluster.stop("immediate")
        press(page, "Overview", "link")
        expect(problems).to_contain_text("The database is down")
        expect(tile(page, "Paused")).to_have_text("Unknown")
        fits_a_phone(page)
        press(page, "In memory", "link")
        expect(page.get_by_role("link", name=plain)).to_be_visible()
        page.get_by_label("Room id").fill(plain)
        press(page, "Find")
        press(page, plain, "link")
        expect(region(page, "Room")).to_contain_text(re.compile("clumsy.*open"))
        fits_a_phone(page)
        press(page, "Close room")
        confirm(page, "Close room")
        expect(page.get_by_text("This room has closed.")).to_be_visible()
        expect(region(page, "Room")).to_contain_text("closed")
        expect(page.get_by_role("button", name="Close room")).to_be_hidden()
        fits_a_phone(page)
        assert page.locator("img").count() == 0
