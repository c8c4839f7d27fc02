"""The report to share: one HTML file that loads and runs nothing. Its template is given no words but shared text."""

from base64 import b64encode
from hashlib import sha256
from types import SimpleNamespace

from markupsafe import Markup

from solvent.core.errors import SolventError
from solvent.owner import shared_text, status
from solvent.room.markup import STATIC, Formatter, fill
from solvent.room.pages import books, overview
from solvent.store.venture import Venture

MOST_DAYS = 366


def _only(whole: object, *names: str) -> SimpleNamespace:
    """So that a macro which comes to show more in the control room fails here, and leaks nothing."""
    return SimpleNamespace(**{name: getattr(whole, name) for name in names})


def html(venture: Venture) -> str:
    now = status.status(venture)
    if now.money is None:
        raise SolventError(f"The venture cannot be read. {now.reason}")
    agents_words = shared_text.latest_accounts(venture)
    now = status.status(venture)  # with what reading them cost
    standing, accounts = overview.standing(venture, now), books.accounts(venture, MOST_DAYS)
    style = (STATIC / "room.css").read_text()
    return fill(
        "report.html",
        w=_only(Formatter(venture, None), "href", "number", "rounding", "amount", "when", "ago", "day"),
        status=_only(now, "name", "state", "simulated", "runway_days"),
        scene=_only(standing["scene"], "figures"),
        more=_only(standing["more"], "day_number", "last_sale_at", "uncleared", "spent_today", "daily_limit", "flags"),
        why_unknown="Sales could not be read" if standing["why_unknown"] else None,
        chart=standing["chart"],
        funnel=standing["funnel"],
        books=_only(accounts["books"], "figures", "borne_by_others", "economic_profit"),
        profit_chart=accounts["profit_chart"],
        passages=shared_text.chosen(venture),
        agents_words=agents_words,
        at=venture.now().astimezone(venture.zone),
        head=venture.log.head(),
        style=Markup(style),
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
    )
