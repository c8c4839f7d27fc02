"""The browser's actions. Whatever a page sends is judged by the proxy, like any other request from the sandbox."""

import re
import tempfile
from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints

from solvent.connectors.web import typed_messages
from solvent.core.errors import SolventError
from solvent.core.settings.base import Policy
from solvent.core.text import line, untrusted
from solvent.core.validation import Args, Text
from solvent.gate.action import A, Action, Call, Failed, Receipt
from solvent.gate.features import Check
from solvent.sandbox import bubblewrap
from solvent.sandbox.box import Sandbox
from solvent.sandbox.browser import Browser, Page
from solvent.sites import register
from solvent.store.venture import Venture

LARGEST_PAGE = 19_000
"""Bytes, so that the closing mark survives the cut that every tool's result gets."""
MOST_PROBLEMS = 12
_LOCAL = re.compile(r"file://|https?://(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])[:/]")


class _Browsing(Action[A]):
    policy: Policy = "allow"
    common = False
    has_effect = False

    def available(self, venture: Venture, agent: str) -> bool:
        return bubblewrap.browser() is not None

    def run(self, call: Call[A]) -> Receipt:
        if call.caller.sandbox is None:
            raise Failed("The browser lives only as long as a shift.", "Its policy must be allow or announce.")
        try:
            browser = Browser(call.caller.sandbox, partial(typed_messages.remember, call.venture, call.caller))
            seen = self.use(browser, call.args)
        except SolventError as error:
            raise Failed(untrusted(error.cause), error.fix) from error
        if isinstance(seen, bytes):
            return Receipt("A screenshot. What it shows is untrusted.", standing="observed", png=seen)
        problems = _problems(call.venture, seen)
        page = _fitted(seen, getattr(call.args, "start", 0), LARGEST_PAGE - len(problems.encode()))
        return Receipt(untrusted(problems + page), standing="observed")

    @abstractmethod
    def use(self, browser: Browser, args: A) -> Page | bytes: ...


def _problems(venture: Venture, page: Page) -> str:
    """Only for the venture's own pages. Most others have some, and the agent can mend none."""
    own = tuple(f"{address.rstrip('/')}/" for address in register.addresses(venture))
    if not page.problems or not (_LOCAL.match(page.url) or page.url.startswith(own)):
        return ""
    more = len(page.problems) - MOST_PROBLEMS
    lines = [f"- {line(problem, 300)}" for problem in page.problems[:MOST_PROBLEMS]] + [f"- {more} more"] * (more > 0)
    return "\n".join(["This page has problems:", *lines, "\n"])


def _fitted(page: Page, start: int, size: int) -> str:
    space = size - len(f"{page.title}{page.url}".encode())
    text = page.text.encode()[:space].decode(errors="ignore")
    return str(page if text == page.text else Page(page.url, page.title, text, start + len(text)))


class OpenArgs(Args):
    url: Text
    """An address, or a path in the workspace."""
    phone: bool = False
    """Show it on a phone's screen, 390 px wide, until the next page is opened."""


class Open(_Browsing[OpenArgs]):
    name = "browser.open"
    summary = "Open a page in Chromium, whose logins last. Gives its text, with each control numbered."
    args = OpenArgs
    common = True

    def use(self, browser: Browser, args: OpenArgs) -> Page:
        return browser.open(args.url, args.phone)


class ReadArgs(Args):
    start: Annotated[int, Field(ge=0)] = 0
    """Where to go on in a long page."""


class Read(_Browsing[ReadArgs]):
    name = "browser.read"
    summary = "Read the open page as it is now."
    args = ReadArgs

    def use(self, browser: Browser, args: ReadArgs) -> Page:
        return browser.read(args.start)


class ClickArgs(Args):
    target: int | Text
    """A control's number, its words, or a CSS selector."""


class Click(_Browsing[ClickArgs]):
    name = "browser.click"
    hands_on = True
    summary = "Click a link or a button. Sending a form needs the host's grant."
    args = ClickArgs
    common = True

    def use(self, browser: Browser, args: ClickArgs) -> Page:
        return browser.click(args.target)


class TypeArgs(ClickArgs):
    text: Annotated[str, StringConstraints(max_length=50_000), Field(coerce_numbers_to_str=True)]
    """The field's new text, a list's option, or the path of a file to upload."""
    submit: bool = False
    """Press Enter afterwards."""


class Type(_Browsing[TypeArgs]):
    name = "browser.type"
    hands_on = True
    summary = "Fill in a field."
    args = TypeArgs

    def use(self, browser: Browser, args: TypeArgs) -> Page:
        return browser.type(args.target, args.text, args.submit)


class Screenshot(_Browsing[Args]):
    name = "browser.screenshot"
    summary = "See the open page. It costs more than reading it."
    args = Args

    def available(self, venture: Venture, agent: str) -> bool:
        model = venture.settings.models.get(venture.settings.model_of(agent))
        return model is not None and model.sees and super().available(venture, agent)

    def use(self, browser: Browser, args: Args) -> bytes:
        return browser.screenshot()


ACTIONS = (Open(), Read(), Click(), Type(), Screenshot())


def checks(venture: Venture, live: bool) -> Iterator[Check]:
    if bubblewrap.browser() is None:
        fix = "Run `sudo apt-get install chromium`, or on Ubuntu `npx playwright install --with-deps chromium`."
        yield Check("Browser", "warn", "Chromium is not installed, so agents cannot use pages built by scripts.", fix)
        return
    try:
        text = _try_a_page(venture)
    except SolventError as error:
        yield Check("Browser", "fail", error.cause, error.fix)
        return
    if "42" in text:
        yield Check("Browser", "pass", "Chromium ran a page's script in the sandbox.")
    else:
        yield Check("Browser", "fail", "Chromium started, but did not run a page's script.", "Reinstall Chromium.")


def _try_a_page(venture: Venture) -> str:
    """In a sandbox of its own, which has no network and leaves the agents' profiles alone."""
    with tempfile.TemporaryDirectory() as scratch:
        workspace, home = Path(scratch, "workspace"), Path(scratch, "homes/doctor")
        workspace.mkdir()
        home.mkdir(parents=True)
        (workspace / "page.html").write_text("<body><script>document.write(6 * 7)</script>")
        limits, registry = venture.settings.sandbox, Path(scratch, "sandboxes")
        with Sandbox(workspace=workspace, home=home, registry=registry, settings=limits, stopped=lambda: False) as box:
            return Browser(box).open("file:///workspace/page.html").text
