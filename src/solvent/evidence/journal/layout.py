"""What the owner's page and the published page have in common. Nothing here reads anybody's words."""

from collections.abc import Mapping, Sequence

from solvent.core.text import line, printable
from solvent.evidence.journal import scorecard
from solvent.evidence.journal.day import CORRECTED, Day
from solvent.store.venture import Venture

Sections = Mapping[str, Sequence[str]]


def figures(venture: Venture, day: Day) -> dict[str, list[str]]:
    """The sections that depend on the books."""
    return {
        "Money": _money(day),
        "Funnel": _table(("Stage", "To date"), [(stage.title, stage.shown) for stage in day.funnel.stages]),
        "Scorecard": _table(("Measure", "On record", "Does not count"), scorecard.rows(venture, day)),
    }


def _money(day: Day) -> list[str]:
    notes = [
        *["Sales are UNKNOWN: Stripe could not be read. This page is corrected once it can be."]
        * ("UNKNOWN" in day.money["Sales"]),
        *(f"**Corrected on {on}:** {changes}." for on, changes in day.corrections),
        *(f"**Correction to {it.data['day']}:** {it.data['changes']}." for it in day.tally.of(CORRECTED)),
    ]
    table = _table(("", "This day", "To date"), [(title, *shown) for title, shown in day.money.items()])
    return [*table, *[""] * bool(notes), *(f"- {note}" for note in notes)]


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    return [f"| {' | '.join(cells)} |" for cells in (titles, ["---"] * len(titles), *rows)]


def code(text: str, size: int = 400) -> str:
    """In a code span, where a link, an image or HTML stays text."""
    safe = printable(line(text, size)).replace("`", "'")
    return f"`{safe}`" if safe else ""


def section(title: str, lines: Sequence[str]) -> str:
    return f"## {title}\n\n" + ("\n".join(lines) or "None on record.")


def page(venture: Venture, day: Day, note: str, own: Sections) -> str:
    """With its `own` sections between the funnel and the scorecard."""
    *first, last = figures(venture, day).items()
    marks = f"{'' if day.over else ', so far'}{' (SIMULATED)' if venture.simulated else ''}"
    parts = [
        f"# {code(venture.settings.venture.name)}: {day.date:%A} {day.date}{marks}",
        f"From the log and the books, in {venture.settings.venture.timezone} time. {note}",
        *(section(title, lines) for title, lines in (*first, *own.items(), last)),
        f"Log head: event {day.last_seq}, hash `{day.head}`",
    ]
    return "\n\n".join(parts) + "\n"
