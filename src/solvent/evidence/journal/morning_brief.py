"""The morning brief: yesterday in a few lines, all of them from the record."""

from datetime import date, timedelta

from solvent.books.events import Moved, OrderPlaced
from solvent.core.text import count, line
from solvent.evidence.events import JournalCorrected
from solvent.evidence.journal import closed_days, files
from solvent.evidence.journal.day import gather, tool_calls
from solvent.gate import digest, needs
from solvent.gate.stop import is_stopped
from solvent.store.facts import Fact
from solvent.store.venture import Venture
from solvent.venture import life
from solvent.venture.events import ShiftEnded

MOST_CORRECTIONS = 5
MOST_NEEDS = 6
_BRIEFED_THROUGH = Fact[int]("briefed_through", 0)


def send_if_due(venture: Venture) -> None:
    settings, yesterday = venture.settings.journal, venture.today() - timedelta(days=1)
    early = venture.now().astimezone(venture.zone).hour < settings.brief_hour
    if early or files.BRIEFED_ON.get(venture) >= yesterday or closed_days.last(venture) != yesterday:
        return
    head = venture.log.head()[0]
    text = brief(venture, yesterday, _BRIEFED_THROUGH.get(venture))
    if text and settings.review_model and files.REVIEWED_ON.get(venture) != yesterday:
        from solvent.evidence import opinions

        files.REVIEWED_ON.put(venture, yesterday)  # first, so that a crash cannot pay for it twice
        text += f"\n\n{opinions.review(venture, settings.review_model, yesterday)}"
    with venture.store.write():
        files.BRIEFED_ON.put(venture, yesterday)
        _BRIEFED_THROUGH.put(venture, head)
        digest.send(venture, text or "")


def brief(venture: Venture, yesterday: date, after: int) -> str | None:
    """With the corrections since the event `after`. None for a venture at rest, when nothing happened."""
    with venture.store.read():
        day = gather(venture, yesterday)
    shifts, show = day.events(ShiftEnded), venture.show
    at_rest = is_stopped(venture.folder) or life.current(venture).phase == "ended"
    changed = venture.log.events(after=after, kinds=[JournalCorrected])
    corrections = [
        f"Correction to {it.day}: {it.changes}." for it in map(JournalCorrected.of, changed[-MOST_CORRECTIONS:])
    ]
    if more := len(changed) - len(corrections):
        corrections.append(f"The journal has {count(more, 'more correction')}.")
    if at_rest and not shifts and not changed and not day.events(Moved, OrderPlaced):
        return None
    empty = sum(calls == failed for calls, failed in (tool_calls(venture, event.shift or 0) for event in shifts))
    contradicted = sum(claim.verdict == "contradicted" for claim in day.claims)
    now = needs.current(venture)
    listed = [f"- {line(need.text, 200)}\n  {need.how}".rstrip() for need in now[:MOST_NEEDS]]
    if now[MOST_NEEDS:]:
        listed.append(f"- And {len(now) - MOST_NEEDS} more: see `solvent status`.")
    lost = (("refunds and disputes", day.today.refunds), ("fees", day.today.fees))
    taken = "".join(f"{name} {show(amount)}, " for name, amount in lost if amount)
    lines = [
        f"{venture.settings.venture.name}{' (SIMULATED)' if venture.simulated else ''}, {yesterday:%A} {yesterday}",
        f"Sales {show(day.today.gross_sales)}, {taken}costs {show(day.today.expenses)}. "
        f"Profit to date {show(day.so_far.profit)}.",
        *corrections,
        f"Funnel: {day.funnel.summary}.",
        f"{count(len(shifts), 'shift')}{f', {empty} with no tool call that worked' if empty else ''}."
        + (f" {count(contradicted, 'claim')} contradicted." if contradicted else ""),
        *(["Needs you:", *listed] if listed else ["Nothing needs you."]),
    ]
    return "\n".join(lines)
