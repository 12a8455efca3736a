"""The idle template's page, in a real Chromium, through an author's first minutes."""

import re

from playwright.sync_api import expect

from tests.support.browser import require_page
from tests.support.command import run_relica
from tests.support.server import ServerProcess


def test_a_new_idle_project_is_played_and_plays_on_after_a_save(browser, faulty, tmp_path):
    require_page("index")
    browser.allow("status of (401|503|524)")
    assert run_relica("new", tmp_path, "--template", "idle").returncode == 0
    app = tmp_path / "app.py"
    flags = ("--reload", "--speed", "40", "--latency", "40")
    with ServerProcess(tmp_path, "app:server", *flags) as server:
        proxy = faulty(server.port)
        page = browser.open(proxy.url, size=(320, 600))
        expect(page.locator("#gold")).to_have_text(re.compile(r"^\d\d\d"))
        page.get_by_role("button", name="Buy a pick for 50 gold").dblclick(delay=100)
        expect(page.locator("#picks")).to_have_text("2")
        held = proxy.hang_reply("GET /api/me")
        expect(page.get_by_text("The server is slow to answer")).to_be_visible()
        held.release()
        expect(page.get_by_text("The server is slow to answer")).to_be_hidden()

        app.write_text(app.read_text().replace("PICK_PRICE = 50", "PICK_PRICE = 10**9"))
        page.get_by_role("button", name=f"Buy a pick for {10**9} gold").click()
        expect(page.get_by_role("status")).to_contain_text("takes 1000000000 gold")
        page.reload()
        expect(page.locator("#picks")).to_have_text("2")
        assert page.evaluate("document.documentElement.scrollWidth") == 320

        other = browser.open(f"{proxy.url}/healthz")
        other.evaluate("import('./relica-client.js').then(c => new c.Relica().account.signOut())")
        other.close()
        expect(page.locator("#picks")).to_have_text("1")  # A new guest's mine.
        page.close()
