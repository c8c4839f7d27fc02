"""Fills in templates. Whatever is not marked as markup is escaped, so other people's text stays text."""

import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from solvent.core import money
from solvent.core.clock import span
from solvent.core.events import Event, who
from solvent.core.text import count, line, printable
from solvent.owner import feed, wording
from solvent.owner.room_parts import Page, Panel, Slot
from solvent.store.venture import Venture

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

STATIC = Path(__file__).with_name("static")
UNKNOWN = Markup('<span class="tag unknown">UNKNOWN</span>')


class Formatter:
    """A template's `w`, which writes amounts, times and addresses. With no `base`, nothing is a link."""

    def __init__(self, venture: Venture, base: str | None) -> None:
        self._venture = venture
        self._base = base
        self._currency = venture.settings.venture.currency

    def path(self, path: str, /, **query: object) -> str:
        asked = urlencode({name: value for name, value in query.items() if value not in (None, "")})
        return f"{self._base}{quote(path, safe='/#')}{'?' if asked else ''}{asked}"

    def href(self, path: str, /, **query: object) -> Markup:
        return Markup("") if self._base is None else Markup('href="{}"').format(self.path(path, **query))

    def reworded(self, text: str) -> str:
        return wording.reword(self._venture, text, {})

    def number(self, amount: int | None) -> str:
        """In cents, unless that would hide much of it."""
        if amount is None:
            return UNKNOWN
        return money.show(_as_shown(amount), "").strip().replace("-", "\N{MINUS SIGN}")

    def rounding(self, total: int | None, parts: Iterable[int | None]) -> int:
        """What lines, as they are shown, fall short of their total as it is shown. 0 if under half a cent."""
        short = _as_shown(total or 0) - sum(_as_shown(part or 0) for part in parts)
        return short if total is not None and abs(short) >= 5000 else 0

    def amount(self, amount: int | None) -> Markup:
        shown = Markup('<span class="amount">{} <small>{}</small></span>')
        return UNKNOWN if amount is None else shown.format(self.number(amount), self._currency)

    def exact(self, amount: int) -> str:
        """For what the owner approves."""
        whole_cents = amount % 10_000 == 0
        return self._venture.show(amount) if whole_cents else f"{money.exact(amount)} {self._currency}"

    def when(self, moment: datetime) -> Markup:
        local = moment.astimezone(self._venture.zone)
        return self._time(moment, f"{self.day(local.date())}, {local:%H:%M}")

    def ago(self, moment: datetime, now: str = "just now") -> Markup:
        length = moment - self._venture.now()
        seconds = length.total_seconds()
        words = f"in {span(length)}" if seconds > 0 else f"{span(length)} ago" if seconds < -45 else now
        return self._time(moment, words)

    def _time(self, moment: datetime, words: str) -> Markup:
        exact = f"{moment.astimezone(self._venture.zone):%a %Y-%m-%d %H:%M:%S %Z}"
        return Markup('<time datetime="{}" title="{}">{}</time>').format(
            moment.isoformat("T", "milliseconds"), exact, words
        )

    def day(self, day: date | str) -> str:
        day = date.fromisoformat(day) if isinstance(day, str) else day
        return f"{day.day} {day:%b}" + ("" if day.year == self._venture.today().year else f" {day.year}")

    def event(self, event: Event, size: int = 240) -> str:
        return feed.describe(self._venture, event, size)

    def icon(self, event: Event) -> str:
        return feed.icon(self._venture, event)


def _as_shown(amount: int) -> int:
    size = abs(amount)
    return round(amount, -4 if size >= money.MICROS // 10 else -2 if size >= 100 else 0)


def _title(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def _prose(text: str) -> Markup:
    """Solvent's own sentences put commands between backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


@cache
def _markdown_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default").disable("image")  # no HTML either, so nothing in it loads anything
    parser.validateLink = lambda url: url.startswith(("https://", "http://"))  # type: ignore[method-assign]
    return parser


def _markdown(text: str) -> Markup:
    parser = _markdown_parser()
    tokens = parser.parse(printable(text))
    for token in tokens:
        token.attrs.pop("style", None)  # a table's alignment, which the content policy would refuse
        if token.type in ("heading_open", "heading_close"):  # below the page's own heading
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        elif token.type == "table_open":  # it may scroll, so a keyboard must reach it
            token.attrSet("tabindex", "0")
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _with_pages(links: Iterable[tuple[str, str, str]], pages: Sequence[Page]) -> Iterator[tuple[str, str, str]]:
    """A navigation's labels, paths and icons, each followed by the features' pages that ask to come after it."""
    for link in links:
        yield link
        yield from ((page.label, page.path, page.icon) for page in pages if page.after == link[0])


def _finalize(value: object) -> object:
    return printable(value) if type(value) is str else value


_LOADER = FileSystemLoader(Path(__file__).with_name("templates"))
_ENVIRONMENT = Environment(
    loader=_LOADER,
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=_finalize,
)
_ENVIRONMENT.globals.update(new_key=secrets.token_hex)
_ENVIRONMENT.filters.update(who=who, title=_title, prose=_prose, markdown=_markdown, line=line, of=count)
_ENVIRONMENT.filters.update(exact=money.exact, with_pages=_with_pages)


def prepare() -> None:
    """Compiles what the first page needs, which takes several times as long as filling it in."""
    for name in ("document", "frame", "bits", "stage", "standing", "charts", "requests", "overview"):
        _ENVIRONMENT.get_template(f"{name}.html")


def find_templates(venture: Venture) -> None:
    """Lets its features' templates be named like the room's own."""
    folders = (str(folder) for feature in venture.features if (folder := feature.folder / "templates").is_dir())
    _LOADER.searchpath = list(dict.fromkeys([*_LOADER.searchpath, *folders]))


def panels_of(venture: Venture) -> Callable[[Context, Slot], Markup]:
    """Gives a page's `panels(SLOT)`, which draws what the features add there."""

    @pass_context
    def panels(page: Context, slot: Slot) -> Markup:
        here = (panel for panel in venture.parts(Panel) if panel.slot == slot)
        return Markup("".join(fill(it.template, **{**page.get_all(), **it.values(venture)}) for it in here))

    return panels


def fill(template: str, /, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)
