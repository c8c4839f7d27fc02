"""The morning brief: yesterday in a few lines, all of them from the record."""

from datetime import date

from solvent.core.text import count, line
from solvent.evidence.journal.day import CORRECTED, gather, tool_calls
from solvent.gate import alerts, requests
from solvent.gate.stop import is_stopped
from solvent.store.venture import Venture
from solvent.venture import life

MOST_CORRECTIONS = 5


def brief(venture: Venture, yesterday: date, after: int) -> str | None:
    """With the corrections since the event `after`. None for a venture at rest, when nothing happened."""
    with venture.store.read():
        day = gather(venture, yesterday)
    shifts, show = day.tally.of("shift.ended"), venture.show
    at_rest = is_stopped(venture.folder) or life.current(venture).phase == "ended"
    changed = venture.log.events(after=after, kinds=[CORRECTED])
    corrections = [f"Correction to {it.data['day']}: {it.data['changes']}." for it in changed[-MOST_CORRECTIONS:]]
    if more := len(changed) - len(corrections):
        corrections.append(f"The journal has {count(more, 'more correction')}.")
    if at_rest and not shifts and not changed and not day.tally.of("books.moved", "order.placed"):
        return None
    empty = sum(calls == failed for calls, failed in (tool_calls(venture, event.shift or 0) for event in shifts))
    contradicted = sum(claim.verdict == "contradicted" for claim in day.claims)
    needs = [line(notice.text, 200) for notice in alerts.notices(venture)[:5]]
    if waiting := len(requests.pending(venture)):
        needs.insert(0, f"{count(waiting, 'request')} waiting.")
    lines = [
        f"{venture.settings.venture.name}{' (SIMULATED)' if venture.simulated else ''}, {yesterday:%A} {yesterday}",
        f"Sales {show(day.today.gross_sales)}, costs {show(day.today.expenses)}. "
        f"Profit to date {show(day.so_far.profit)}.",
        *corrections,
        f"Funnel: {day.funnel.summary}.",
        f"{count(len(shifts), 'shift')}{f', {empty} with no tool call that worked' if empty else ''}."
        + (f" {count(contradicted, 'claim')} contradicted." if contradicted else ""),
        *(["Needs you:", *(f"- {need}" for need in needs)] if needs else ["Nothing needs you."]),
    ]
    return "\n".join(lines)
