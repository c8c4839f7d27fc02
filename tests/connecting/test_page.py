"""The Set-up page."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from html import unescape
from pathlib import Path
from secrets import token_hex

from playwright.sync_api import expect, sync_playwright

from solvent.cli import awaiting
from solvent.core.clock import Clock
from solvent.rehearsal.services.front import free_port
from solvent.rehearsal.services.model import ModelService, error
from solvent.rehearsal.services.stripe import StripeService
from solvent.rehearsal.services.telegram import TelegramService
from solvent.runtime.wiring import open_venture
from solvent.sandbox import bubblewrap
from solvent.venture import shifts
from tests.connecting.test_connect import files
from tests.connecting.test_init import uses_tools
from tests.dovecot import PASSWORD, mail_servers
from tests.lab import MODEL_KEY, eventually
from tests.room.room import Room, field, links, words

WRONG = "wrong-key-0123456789"


def everything_stored(root):
    return b"".join(path.read_bytes() for path in root.rglob("*") if path.is_file() and path.name != ".env")


@contextmanager
def running(root, model, stripe, output):
    """`solvent run`, with stand-ins at the addresses of Anthropic and Stripe. Gives its link."""
    words = [model.url, stripe.url, "-C", root, "run", "--port", "0", "--no-worker", "--json"]
    command, top = [sys.executable, "-m", "tests.connecting.terminal", *words], Path(__file__).parents[2]
    with output.open("a") as errors, subprocess.Popen(command, cwd=top, stdout=subprocess.PIPE, stderr=errors) as run:
        try:
            yield json.loads(run.stdout.readline())["sign_in"]
        finally:
            run.kill()


class Phone:
    def __init__(self, page):
        self.page, self.answers, self.seen = page, 0, ""

    def see(self, text):
        expect(self.page.locator("main")).to_contain_text(text, timeout=60_000)
        self.seen += self.page.content() + self.page.url
        assert self.page.evaluate("document.documentElement.scrollWidth") <= 390

    def go(self, link):
        self.page.get_by_role("link", name=link).first.click()

    def press(self, button):
        """By key, since a button that has just appeared takes no tap."""
        self.page.get_by_role("button", name=button).press("Enter")

    def answer(self, typed, *, counted=True):
        """True chooses the label."""
        for label, value in typed.items():
            control = self.page.get_by_label(label).first
            control.check() if value is True else control.fill(value)
        self.see("")
        self.answers += len(typed) * counted
        with self.page.expect_navigation():
            self.press("Continue")


def test_fifteen_answers_on_a_phone_lead_from_an_empty_folder_to_a_delivered_test_order_and_a_launch(tmp_path):
    (root := tmp_path / "molt").mkdir()
    with ExitStack() as stack:
        model = stack.enter_context(ModelService(lambda _: error(401, f"Incorrect API key provided: {WRONG}")))
        stripe = stack.enter_context(StripeService(Clock(), live=False, currency="gbp"))
        post, output = stack.enter_context(mail_servers()), tmp_path / "output"
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=bubblewrap.browser(), args=["--disable-gpu"])
        phone = Phone(browser.new_page(viewport={"width": 390, "height": 844}, is_mobile=True, has_touch=True))
        with running(root, model, stripe, output) as link:
            phone.page.goto(link)
            phone.see("It needs a model first")
            phone.go("Next: Business")
            phone.answer({"What is the business": "Proofreading of menus, for cafés in Leeds."})
            phone.go("Next: Money")
            phone.answer({"Currency": "pounds"})
            phone.answer({"What is $1 in GBP": "0.79", "Budget": "£50"})
            phone.go("Next: Model")
            phone.answer({"Anthropic": True})
            phone.answer({"Its API key": WRONG}, counted=False)
            phone.see("Incorrect API key")
            model.script = uses_tools
            phone.answer({"Its API key": MODEL_KEY})
            phone.see("The daily limit is 1.6")
        with running(root, model, stripe, output) as link, open_venture(root) as venture:  # after a crash
            phone.page.goto(link)
            phone.go("Next: Mail")
            phone.answer({"mailbox's address": post.address})
            phone.answer({"SMTP": f"127.0.0.1:{free_port()}", "IMAP": post.imap_url, "Its password": PASSWORD})
            phone.see("blocked or closed")
            phone.answer({"SMTP": post.smtp_url, "Its password": WRONG}, counted=False)
            phone.see("refused the login")
            phone.answer({"Its password": PASSWORD}, counted=False)
            phone.see("read it back")
            phone.go("Next: Seller")
            phone.answer({"trading name": "Molt Proofs", "postal address": "1 High Street, Leeds"})
            phone.go("Next: Stripe")
            phone.answer({"Stripe key": f"rk_test_{WRONG}"}, counted=False)
            phone.see("Nothing was changed")
            phone.answer({"Stripe key": stripe.key})
            phone.answer({"Yes": True})
            phone.see("4242")
            phone.page.goto(link)  # the tab was closed
            phone.go("Stripe Lets it")
            phone.see("4242")
            stripe.pay(stripe.links[0]["url"], "owner@home.example")
            phone.see("5.00 GBP was paid, and delivered to owner@home.example")
            phone.go("Checklist and launch")
            phone.see("It cannot yet find buyers or be paid")
            assert phone.answers == 14 and venture.launched_at is None and len(stripe.all("payment_link")) == 1
            phone.press("Launch with 50.00 GBP")
            expect(phone.page.locator("#toast")).to_contain_text("Launched", timeout=60_000)
            phone.see("takes effect at once")
            eventually(lambda: shifts.all_open(venture))
            changed = [event.payload.name for event in venture.log.scan() if event.kind == "setup.changed"]
    assert changed == ["the mission", "money", "model", "mail", "seller", "stripe"]
    assert post.sent[-1].to == "owner@home.example" and "Molt Proofs" in post.sent[-1].text
    everywhere = everything_stored(root) + output.read_bytes() + phone.seen.encode()
    assert [key for key in (MODEL_KEY, PASSWORD, stripe.key, WRONG) if key.encode() in everywhere] == []
    assert "Traceback" not in output.read_text() and WRONG not in (root / ".env").read_text()


def send(room, name, page=None, *, once="", **answers):
    """One screen's form, and the page that it leads to."""
    page = page or room.page(f"/setup/{name}")
    hidden = {it: field(page, it) for it in ("key", "at", "step")} | {"once": once or token_hex()}
    hidden |= {"waits": ""} if 'name="waits"' in page else {}
    typed = {f"answer-{question}": value for question, value in answers.items()}
    return room.owner.post(f"/setup/{name}", data=hidden | typed, follow_redirects=True).text


def test_a_session_can_neither_send_a_stored_key_elsewhere_nor_start_a_program(lab, tmp_path):
    enter, room = lab.stack.enter_context, Room(lab.launch())
    stripe, other = enter(StripeService(lab.clock)), enter(ModelService(uses_tools))
    assert "Stripe is set up" in send(room, "stripe", key=stripe.key, base_url=stripe.url)
    assert "It is sent to 127.0.0.1" in room.page("/setup/stripe")
    assert "Stripe is set up" in send(room, "stripe")  # nothing differs, so the stored key will do
    before = files(lab)
    assert "type it again" in (refused := send(room, "stripe", base_url=other.url))
    assert "type it again" in send(room, "stripe", refused, base_url=other.url)
    assert "type it again" in send(room, "model", send(room, "model"), base_url=f"{other.url}/v1")
    assert "only sent to" in send(room, "model", send(room, "model"), api="chatgpt", key=WRONG)
    # Fields that the screen does not ask are ignored.
    named = send(room, "mcp", server="x", token="STRIPE_KEY", command="true")
    refused = send(room, "mcp", named, place=f"touch {tmp_path / 'ran'}")
    assert "on the server" in refused and '<form id="step' not in refused
    at = room.owner.get("/setup").text.partition("/setup/mcp?at=")[2].partition('"')[0]
    forced = {"key": field(refused, "key"), "at": at, "step": "2"}
    assert "may not do" in room.owner.post("/setup/mcp", data=forced, follow_redirects=True).text
    assert (other.count, files(lab), (tmp_path / "ran").exists()) == (0, before, False)
    # A key in the wrong field does not come back either.
    assert stripe.key not in unescape(send(room, "stripe", key=WRONG, base_url=stripe.key))
    assert "is removed" in room.post("/setup/stripe/remove")[1] and stripe.key not in files(lab)[1]
    assert len(lab.events("setup.changed")) == 2
    assert len([it for it in lab.events("alert.sent") if it.payload.topic == "setup"]) == 2


def test_only_the_owner_sees_it_and_the_remedies_lead_there(make_lab):
    room = Room(make_lab('[venture]\nneeds = ["be paid"]\n').launch())
    viewer = room.holding("viewer")
    assert {"/setup", "/setup/stripe"} <= set(links(room.page("/")))
    assert not [path for path in links(viewer.get("/").text) if path.startswith("/setup")]
    assert {viewer.get(path).status_code for path in ("/setup", "/setup/stripe", "/setup/nothing")} == {403}
    assert room.post("/setup/stripe", key="0" * 32)[0] == 403
    assert "launched already" in room.post("/launch")[1]
    assert "earlier visit" in room.page("/setup/mail?at=gone")


def test_a_repeat_does_nothing_and_a_screen_ends_when_the_settings_change(lab):
    room, bot = Room(lab), lab.stack.enter_context(TelegramService("12345:a-token-of-the-bot", lab.clock))
    first, again = (send(room, "telegram", once="1", token=bot.token, base_url=bot.url) for _ in range(2))
    assert words(first) == words(again) and "Waiting" in send(room, "telegram", first)
    lab.edit('[venture]\nneeds = ["be paid"]\n')
    assert "settings have changed" in send(room, "telegram", first)
    assert "budget has changed" in room.post("/launch", seen="1 USD")[1] and lab.venture.launched_at is None


def test_a_models_key_is_replaced_during_a_stop_with_no_call(lab):
    room = Room(lab.launch())
    lab.stop()
    assert "Saved untried" in send(room, "model", send(room, "model"), key="a-new-key-0123456789")
    assert "Saved untried" in lab.cli("connect", "model", input="a-newer-key-0123456789").output
    assert "a-newer-key" in files(lab)[1] and MODEL_KEY not in files(lab)[1] and lab.model.count == 0


def test_the_owners_own_chat_is_told_when_telegram_is_taken_over(lab):
    room, enter = Room(lab.launch()), lab.stack.enter_context
    mine, theirs = (enter(TelegramService(f"1234{n}:a-token-of-the-bot", lab.clock)) for n in (5, 6))
    pairing = send(room, "telegram", token=mine.token, base_url=mine.url)
    mine.say(42, f"/start {re.search(r'start=([0-9a-f]+)', pairing)[1]}")
    assert "user 42" in send(room, "telegram", pairing)
    assert "type it again" in send(room, "telegram", users="666")
    assert "is set up" in send(room, "telegram", token=theirs.token, base_url=theirs.url, users="666")
    assert "Telegram was changed in the control room" in mine.texts[-1]


def test_run_waits_for_the_button_only_once_it_has_been_asked_to(lab):
    def waits(*setups):
        return [awaiting.is_held([lab.venture], setup) for setup in setups]

    assert waits(None, True, None, False) == [False, True, True, False]
    lab.launch()
    assert waits(None, True) == [False, False]
