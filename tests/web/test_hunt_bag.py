"""The hunt's bag, gifts and leaderboard, and how its page fits a phone, in a real Chromium."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import cycle, islice, product

import pytest
from PIL import Image
from playwright.sync_api import expect

from relica import Trade
from tests.support.browser import require_page
from tests.support.command import run_relica
from tests.support.hunting import edited_content, new_hero, serving
from tests.support.server import ServerProcess
from tests.web.hunt_player import PHONE, ask, button, open_hunt, open_tab
from tests.web.layout import overlaps

ON_ITS_SIDE = [(568, 320), (844, 390)]
ALWAYS_HOT = ("world", r'weather = \["clear".*', 'weather = ["heat"]')
SECRET = "bag " * 15 + "key"
HOSTILE_NAME = "<img src=x onerror=a()>"
CAP = {"base": "cap", "band": "worn", "rarity": "common", "class": "warden", "affixes": {}}
MASK = {**CAP, "base": "mask", "rarity": "legendary", "affixes": {"keen": 900, "plated": 800}}
# A still copy of a bar, half full and with a barrier, with its text hidden. Gives that colour.
COPY_BAR = """bar => {
    document.querySelector("#copy")?.remove();
    const copy = document.body.appendChild(bar.cloneNode(true));
    copy.id = "copy";
    copy.style = "position: fixed; inset: 0 auto auto 0; width: 200px";
    copy.firstChild.style = "transform: scaleX(0.5)";
    copy.firstChild.after(Object.assign(document.createElement("i"), { className: "barrier" }));
    const { color } = getComputedStyle(copy.lastChild);
    copy.lastChild.style = "color: transparent; text-shadow: none; margin-inline: 8px";
    return color.match(/\\d+/g).map(Number);
}"""
SPILLING = """() => [document.documentElement, ...document.querySelectorAll(
    ".panel-body, .field-of-play, dialog, .bar, button:not(.banner), .entry, .forecast, .tile small"
)].filter((each) => each.scrollWidth > each.clientWidth + 1)
    .map((each) => each.outerHTML.slice(0, 80))"""


def hoard():
    """1,376 items: 1,200 common, 175 rare and one legendary."""
    kinds = product(("cap", "greaves", "longsword", "signet", "robe"), ("worn", "copper", "iron"))
    items = [{**CAP, "base": base, "band": band} for base, band in islice(cycle(kinds), 1375)]
    rare = {"rarity": "rare", "affixes": {"hale": 700, "lucky": 600}}
    return [*items[:1200], MASK, *(item | rare for item in items[1200:])]


async def populate(directory):
    """Heroes by name, already ranked. Ada comes after the 23 rivals."""
    holdings = {
        "Hoarder": Trade(new_items=hoard()),
        "Ada": Trade(balances={"xp": 1, "gold": 500}, new_items=[CAP, MASK]),
        HOSTILE_NAME: Trade(balances={"gold": 1}),
        **{f"Rival {n}": Trade(balances={"xp": 10**7 // n}) for n in range(1, 24)},
    }
    heroes = {}
    async with serving(str(directory / "relica.db"), secret=SECRET) as booted:
        for name, trade in holdings.items():
            heroes[name] = hero = await new_hero(booted, name=name)
            await booted.server.game("hunt").trade(hero.id, lambda _, trade=trade: trade)
            await hero.post("/away/seen", {})
        await booted.advance(1)
    return heroes


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require_page("index")
    directory = tmp_path_factory.mktemp("bag")
    content = edited_content(directory / "content", ALWAYS_HOT)
    with ThreadPoolExecutor() as elsewhere:  # Playwright may hold this thread's event loop.
        heroes = elsewhere.submit(asyncio.run, populate(directory)).result()
    with ServerProcess(directory, "--content", content, env={"RELICA_SECRET": SECRET}) as process:
        process.heroes = heroes
        yield process


def play_as(browser, url, hero):
    return open_hunt(browser, url, token=hero.client.token, stranger=True)


def assert_fits(page):
    assert page.evaluate(SPILLING) == []
    for group in (".place, .foe-plate, .arrival", "header button, .summary > *", "[role=tab]"):
        assert overlaps(page, group) == []


def contrast(*colours):
    """As WCAG 2 defines it."""

    def luminance(colour):
        shares = [channel / 255 for channel in colour]
        linear = [s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


def test_a_huge_bag_is_sorted_and_sold_once_on_a_bad_network(server, browser, faulty):
    browser.allow("status of 404|ERR_FAILED")
    proxy = faulty(server.port)
    hoarder = server.heroes["Hoarder"]
    page = play_as(browser, proxy.url, hoarder)
    open_tab(page, "Gear")
    tiles = page.get_by_role("group", name="Bag", exact=True).locator(".tile")
    pages, dialog = page.get_by_role("navigation", name="Bag pages"), page.get_by_role("dialog")
    button(pages, "Next page").click()
    expect(pages).to_contain_text(re.compile("43.84 of 1,376"))
    page.get_by_label("Sort", exact=True).select_option("Rarest")
    expect(tiles.first).to_have_accessible_name(re.compile("Mask.*Legendary"))

    tiles.first.click()
    button(page, "Equip").dblclick(delay=100)
    expect(button(page, "Take off")).to_be_visible()
    assert len(proxy.requests("POST .*equip")) == 1
    assert_fits(page)

    page.get_by_label("Slot").select_option("Boots")
    page.get_by_label("Rarity").select_option("Common")
    page.get_by_label("Only what my level can wear").check()
    expect(page.get_by_text("80 of 1,376 match")).to_be_visible()
    tiles.first.click()
    proxy.lose_reply("POST .*/sell")
    button(page, "Sell for").click()
    expect(page.get_by_text("79 of 1,375 match")).to_be_visible()
    gold = ask(page)["gold"]
    expect(page.locator("header .gold")).to_have_text(f"{gold} gold")
    page.get_by_label("Search the bag").fill("sword")
    expect(page.get_by_text("None of 1,375 match")).to_be_visible()
    button(page, "Show all").click()

    button(page, "Sell spare items").dblclick(delay=100)
    expect(dialog.get_by_role("list")).to_contain_text(re.compile("Worn Greaves .79"))
    expect(dialog.get_by_label("175 rare items")).not_to_be_checked()
    assert_fits(page)
    gone = ask(page, "~/items?rarity=common")["items"][0]
    gold = ask(page, "~/sell", {"itemIds": [gone["id"]]})["gold"]
    button(dialog, "Sell 1,199").click()
    expect(dialog.get_by_role("alert")).to_contain_text("nothing was sold")
    sell = button(dialog, "Sell 1,198")
    price = int(re.search(r"for ([\d,]+) gold", sell.inner_text())[1].replace(",", ""))
    unlisted = ("players", "grant", hoarder.id, "--reason=A late find", f"--item={json.dumps(CAP)}")
    assert run_relica(*unlisted, cwd=server.directory).returncode == 0
    sales = len(proxy.requests("POST .*/sell"))
    proxy.lose_reply("POST .*/sell")
    sell.dblclick(delay=100)
    expect(dialog.get_by_role("alert")).to_contain_text("Try again")
    sell.dblclick(delay=100)
    expect(page.get_by_text(f"Sold 1,198 items for {price:,} gold")).to_be_visible()
    expect(pages).to_contain_text("of 177")
    assert len(proxy.requests("POST .*/sell")) == sales + 2
    assert ask(page)["gold"] == gold + price
    expect(page.locator("header .gold")).to_have_text(f"{gold + price:,} gold")

    held = []
    page.route("**/sell", lambda route: held.append(route))
    for outcome, answer in (("cannot be reached", "abort"), ("Sold 175 items", "continue_")):
        button(page, "Sell spare items").click()
        dialog.get_by_label("1 common item").uncheck()
        dialog.get_by_label("175 rare items").check()
        button(dialog, "Sell 175").click()
        while not held:
            page.wait_for_timeout(20)
        expect(button(dialog, "Cancel")).to_be_disabled()
        page.keyboard.press("Escape")  # The answer comes once another dialog is open.
        button(page, "Heroes").click()
        getattr(held.pop(), answer)()
        expect(page.get_by_role("dialog", name="Your heroes")).to_contain_text(outcome)
        page.keyboard.press("Escape")


def test_a_ranked_hero_sends_a_gift_that_arrives_once(server, browser, faulty):
    browser.allow("status of (404|409)")
    proxy = faulty(server.port)
    friend = play_as(browser, server.url, server.heroes[HOSTILE_NAME])
    open_tab(friend, "Gear")
    button(friend, "Gifts").click()
    code = friend.get_by_label("Your gift code").input_value()
    friend.keyboard.press("Escape")
    expect(friend.locator("dialog")).to_have_count(0)

    page = play_as(browser, proxy.url, server.heroes["Ada"])
    open_tab(page, "Ranks")
    lines = page.get_by_role("list", name="Leaderboard").get_by_role("listitem")
    expect(lines.first).to_contain_text(re.compile("^1Rival 1Lv.*10,000,000 XP"))
    expect(page.get_by_role("tabpanel")).to_contain_text(
        re.compile(r"24 of 24.*Ranked at .*\d:\d\d")
    )
    button(page, "Next page").click()
    expect(lines.first).to_contain_text("Rival 11")
    button(page, "Around me").click()
    expect(lines.last).to_contain_text(re.compile("^24Ada.*You"))
    assert_fits(page)

    button(page, "Send a gift to Rival 23").click()
    dialog = page.get_by_role("dialog", name="Send a gift")
    question = page.get_by_role("dialog", name="Send this gift?")
    button(dialog, "Change").click()
    for typed, answer in (("nobody", "No hero has that code"), (f" {code} ", HOSTILE_NAME)):
        dialog.get_by_label("gift code").fill(typed)
        page.keyboard.press("Enter")
        expect(dialog).to_contain_text(answer)
    dialog.get_by_label("Mask").check()
    for typed, answer in (("1.5", "a whole number"), ("501", "you have 500")):
        dialog.get_by_label("Gold").fill(typed)
        page.keyboard.press("Enter")
        expect(dialog.get_by_role("alert")).to_contain_text(answer, ignore_case=True)
    dialog.get_by_label("Gold").fill("300")
    assert_fits(page)
    button(dialog, "Send").dblclick(delay=100)
    expect(question).to_contain_text(re.compile("300 gold and Keen Worn Mask"))
    button(question, "Cancel").click()
    assert proxy.requests("POST .*/give") == []
    proxy.lose_reply("POST .*/give")
    for outcome in ("Try again", "Your gift has reached"):
        button(dialog, "Send").click()
        button(question, "Send it").dblclick(delay=100)
        expect(page.get_by_text(outcome)).to_be_visible()
    assert ask(page)["gold"] == 200
    page.close()

    expect(friend.locator("header .gold")).to_have_text("301 gold")
    expect(friend.get_by_role("group", name="Bag").get_by_label("Mask")).to_be_visible()
    button(friend, "1 new gift").click()
    received = friend.get_by_role("list", name="Received").get_by_role("listitem")
    expect(received).to_have_text([re.compile("From Ada New300 goldKeen Worn Mask")])
    expect(friend.locator(".arrival")).to_have_count(0)
    assert ask(friend)["unseenGifts"] == 0


def test_a_hunt_fits_a_phone_either_way_up_and_its_bars_can_be_read(server, browser):
    page = play_as(browser, server.url, server.heroes["Rival 1"])
    start = button(page, "Start the hunt")
    for width, height in [*ON_ITS_SIDE, PHONE]:
        page.set_viewport_size({"width": width, "height": height})
        expect(start).to_be_in_viewport(ratio=0.99)
        assert_fits(page)
    start.click()
    weather = page.get_by_role("group", name="Weather")
    expect(weather).to_contain_text(re.compile(r"Heat Wave.*Heroes: \+35% Affliction.*Monsters"))
    for width, height in [PHONE, *ON_ITS_SIDE]:
        page.set_viewport_size({"width": width, "height": height})
        for whole in (page.locator(".stage"), weather):
            expect(whole).to_be_in_viewport(ratio=0.99)
        for tab in page.get_by_role("tab").all():
            tab.click()
            assert_fits(page)
        page.evaluate("scrollTo(0, 0)")

    page.evaluate("document.documentElement.classList.add('painted')")
    for kind in ("health", "foe", "stamina", "xp"):
        text = page.locator(f".bar.{kind}").first.evaluate(COPY_BAR)
        picture = Image.open(BytesIO(page.locator("#copy span").screenshot())).convert("RGB")
        behind = [colour for _, colour in picture.getcolors()]
        assert len(behind) > 1, "both the filled part and the empty one"
        assert min(contrast(text, colour) for colour in behind) >= 4.5, kind
