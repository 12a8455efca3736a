"""The hunt's account screens in a real Chromium, over a link that loses replies."""

import time

import jwt
import pytest
from playwright.sync_api import expect

from tests.accounts.game import EMAIL, SECRET
from tests.accounts.provider import Provider
from tests.support.browser import require_page
from tests.support.command import run_relica
from tests.support.server import ServerProcess
from tests.web.hunt_player import TOKEN, open_hunt, take_token
from tests.web.layout import overlaps


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider):
    require_page("index")
    env = {"PROVIDER_URL": provider.url, "RELICA_SECRET": SECRET}
    game = "tests.web.hunt_with_accounts:server"
    with ServerProcess(tmp_path_factory.mktemp("server"), game, env=env) as process:
        yield process


def dialog(page):
    return page.get_by_role("dialog").last


def press(within, *names):
    for name in names:
        within.get_by_role("button", name=name, exact=True).click()


def submit(page, does, fields):
    for label, text in fields.items():
        dialog(page).get_by_label(label, exact=True).fill(text)
    assert not overlaps(page, "dialog :is(button, input)")
    press(dialog(page), does)


def sign_in(page, password):
    submit(page, "Sign in", {"Email": EMAIL, "Password": password})


def create_hero(page, name):
    press(page, "Play now")
    page.get_by_label("Name").fill(name)
    press(page, "Create hero")
    expect_playing(page, name)


def expect_playing(page, name):
    expect(page.get_by_role("heading", level=1)).to_contain_text(name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def claims_of(page):
    return jwt.decode(page.evaluate(TOKEN), SECRET, ["HS256"])


def test_an_account_lives_from_guest_to_deletion_though_replies_are_lost(server, browser, faulty):
    browser.allow("status of (401|522|524)")  # Tokens and rooms end while they are in use.
    proxy = faulty(server.port)
    page = open_hunt(browser, proxy.url)
    create_hero(page, "Ada")
    press(page, "Start the hunt")
    leave = page.get_by_role("button", name="Leave")
    expect(leave).to_be_visible()

    press(page, "Account", "Sign out")
    expect(dialog(page)).to_contain_text("lost for good")
    press(page, "Register to keep them")
    lost = proxy.lose_reply("POST /auth/register")
    submit(page, "Register", {"Email": EMAIL, "Password": "the first"})
    lost.wait()
    expect(page.get_by_text("Registered.")).to_be_visible()

    press(page, "Account", "Change password")
    submit(page, "Change password", {"Current password": "a guess", "New password": "the second"})
    expect(dialog(page).get_by_role("alert")).to_have_text("The password is missing or wrong.")
    lost = proxy.lose_reply("POST /auth/change-password")
    submit(page, "Change password", {"Current password": "the first"})
    lost.wait()
    expect(page.get_by_text("Your password is changed.")).to_be_visible()
    expect(leave).to_be_visible()

    # The sign-in expires while the page only listens.
    page.get_by_role("tab", name="Shop").click()
    address = page.url
    take_token(page, jwt.encode(claims_of(page) | {"exp": int(time.time()) + 2}, SECRET))
    expect(dialog(page).get_by_role("alert")).to_contain_text("Your sign-in has ended.")
    expect(page.get_by_label("Email")).to_have_value(EMAIL)

    press(page, "I forgot my password", "Send the link")
    expect(dialog(page)).to_contain_text("a link is on its way")
    mail = browser.open(page.request.get(f"{server.url}/reset-link").json())
    mail.get_by_label("New password").fill("the third")
    press(mail, "Set password")
    expect(mail.get_by_role("heading")).to_have_text("Password changed")
    mail.close()
    press(page, "Back to sign in")
    sign_in(page, "the second")
    expect(dialog(page)).to_contain_text("The email or the password is wrong.")
    sign_in(page, "the third")
    expect_playing(page, "Ada")
    expect(leave).to_be_visible()
    expect(page).to_have_url(address)

    other = open_hunt(browser, proxy.url)
    slow = proxy.hang_reply("POST /auth/logout")
    press(other, "Account", "Sign out")
    press(dialog(other), "Sign out")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    expect(leave).to_have_count(0)
    press(other, "Sign in")
    with other.expect_response("**/auth/logout"):  # Its lateness must not close the form.
        slow.release()
    sign_in(other, "the third")
    expect_playing(page, "Ada")

    press(other, "Account", "Delete account")
    submit(other, "Delete for good", {"Password": "a guess"})
    expect(dialog(other)).to_contain_text("The password is missing or wrong.")
    lost = proxy.lose_reply("DELETE /auth/account")
    submit(other, "Delete for good", {"Password": "the third"})
    lost.wait()
    expect(other.get_by_text("Your account has been deleted.")).to_be_visible()
    other.close()
    press(page, "Sign in")
    sign_in(page, "the third")
    expect(dialog(page)).to_contain_text("The email or the password is wrong.")


def test_a_provider_keeps_a_new_guest_and_asks_before_leaving_another(server, provider, browser):
    browser.allow("status of 40[39]")
    provider.person = {"id": "80351", "username": "bo", "email": "bo@example.com", "verified": True}
    page = open_hunt(browser, server.url)

    def at_provider(choice):
        with page.expect_popup() as popup:
            press(page, "Continue with Discord")
        popup.value.get_by_text(choice).click(no_wait_after=True)  # It closes itself.

    create_hero(page, "Bo")
    press(page, "Account", "Register to keep them")
    at_provider("Deny")
    expect(dialog(page).get_by_role("alert")).to_contain_text("declined")
    at_provider("Allow")
    expect_playing(page, "Bo")
    press(page, "Account")
    expect(dialog(page)).to_contain_text("bo@example.com, with Discord")
    press(page, "Sign out")
    press(dialog(page), "Sign out")

    create_hero(page, "Cy")
    guest = claims_of(page)
    press(page, "Account", "Sign in to another account")
    expect(dialog(page)).to_contain_text("will be left behind")
    at_provider("Allow")
    press(page, "Cancel")
    assert claims_of(page) == guest
    at_provider("Allow")
    press(page, "Leave them for good")
    expect_playing(page, "Bo")

    press(page, "Start the hunt")
    expect(page.get_by_role("button", name="Leave")).to_be_visible()
    ban = ("accounts", "ban", "bo@example.com", "--reason", "Selling gold")
    assert run_relica(*ban, cwd=server.directory).returncode == 0
    expect(dialog(page).get_by_role("alert")).to_have_text("This account is banned: Selling gold.")

    page.route(
        "**/auth/methods", lambda route: route.fulfill(json={"mail": False, "providers": []})
    )
    page.reload()
    expect(dialog(page).get_by_role("alert")).to_have_text("This account is banned: Selling gold.")
    press(page, "I forgot my password")
    expect(dialog(page)).to_contain_text("This server sends no mail")
