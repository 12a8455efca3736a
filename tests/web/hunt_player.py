"""What a player does on the hunt's page."""

import re

from playwright.sync_api import expect

PHONE = (320, 568)
TOKEN = "localStorage['colyseus-auth-token']"
_TAKE_TOKEN = f"""token => {{
    {TOKEN} = token;
    dispatchEvent(new StorageEvent("storage", {{ key: "colyseus-auth-token" }}));
}}"""
_ASK = """async ([path, body]) => {
    const headers = { Authorization: `Bearer ${localStorage["colyseus-auth-token"]}` };
    const sent = body && { method: "POST", body: JSON.stringify(body) };
    const hero = path.replace("~", `api/heroes/${localStorage["relica-hunt-hero"]}`);
    return (await fetch(hero, { headers, ...sent })).json();
}"""


def open_hunt(browser, url, *, token=None, size=PHONE, **options):
    """With no canvas or motion, since drawing takes most of a test's time when there is no GPU."""
    page = browser.new_tab(size=size, **options)
    page.emulate_media(reduced_motion="reduce")
    # The scene's script is held for good. `page.route` would hold up every request, and not cache.
    held = {"patterns": [{"urlPattern": "*/assets/scene-*.js"}]}
    page.context.new_cdp_session(page).send("Fetch.enable", held)
    if token:
        page.add_init_script(f"if (location.host) {TOKEN} ??= '{token}'")
    page.goto(url)
    return page


def ask(page, path="~", body=None):
    """The server's own word, as this page's player. `~` is the path of the chosen hero."""
    return page.evaluate(_ASK, [path, body])


def take_token(page, token):
    """Every tab goes on with this token, this one too."""
    page.evaluate(_TAKE_TOKEN, token)


def button(within, name):
    # Whole words from the start, or "Leave" would find a Cleaver that happened to drop.
    words = re.compile(rf"^\W*{re.escape(name)}(?!\w)") if isinstance(name, str) else name
    return within.get_by_role("button", name=words)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def create_hero(page, name):
    page.get_by_label("Name").fill(name)
    button(page, "Create hero").click()


def start_hunting(page, name="Ada"):
    button(page, "Play now").click()
    create_hero(page, name)
    button(page, "Start the hunt").click()
    expect(button(page, "Leave")).to_be_enabled()
    return page
