"""The only text in the report and the published journal: what the owner chose, and accounts that the reader cleared.

A choice is kept as a code that holds a hash of the text, so a text that is edited, erased or pruned is shared no more.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from hashlib import sha256

from solvent.core.clock import start_of
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, Event
from solvent.core.features import Hook
from solvent.evidence.claims import register
from solvent.evidence.events import ClaimMade, DecisionMade
from solvent.evidence.journal import closed_days
from solvent.owner import agent_accounts, event_search, feed
from solvent.store.facts import Fact
from solvent.store.venture import Venture
from solvent.venture import charter
from solvent.venture.events import HandoverLeft

_CHOSEN = Fact[list[str]]("shared_passages", [])
_WITHDRAWN = Fact[list[int]]("withdrawn_passages", [])
"""Events whose text the owner took out, and which the reader may not put back."""
_ACCOUNTS = {DecisionMade: 3, HandoverLeft: 1}
"""How many of each sort are offered to the reader, the latest of a day or of the whole log."""
_FRESH = timedelta(days=7)
"""Older days are not read, so that catching up on a long journal costs little."""
_CODE = re.compile(r"([a-z]+|(?=\d))(\d{0,15})-[0-9a-f]{6}")
_LONGEST = 2000
_TITLES = {DecisionMade.KIND: "Decision", ClaimMade.KIND: "Claim", HandoverLeft.KIND: "Handover"}


@dataclass(frozen=True)
class Passage:
    source: str
    """The number of an event, or a word with perhaps a version after it."""
    title: str
    text: str
    at: datetime | None = None
    reported: bool = False
    """Whether it is an agent's word."""

    @property
    def code(self) -> str:
        return f"{self.source}-{sha256(self.text.encode(errors='replace')).hexdigest()[:6]}"

    @property
    def seq(self) -> int | None:
        return int(self.source) if self.source.isdecimal() else None


class Passages(Hook[Callable[[Venture, int | None], Iterable[Passage]]]):
    """More that the owner may share. Given a version, it gives that one, and given None, the current one."""

    FILE = "passages"
    WHEN = "always"


def offered(venture: Venture, most: int) -> list[Passage]:
    """The mission, its report, and the latest events of each sort, with whatever is chosen already."""
    events = [event for kind in _TITLES for event in venture.log.events(kinds=[kind], last=most)]
    events += event_search.find(venture, event_search.Filter("interventions"), most=most).events
    found = [*_documents(venture, None), *(_of_event(venture, event) for event in events), *chosen(venture)]
    return _in_order(found)


def chosen(venture: Venture) -> list[Passage]:
    return _in_order([passage for code in _CHOSEN.get(venture) if (passage := _find(venture, code))])


def latest_accounts(venture: Venture) -> list[Passage]:
    """For the report. The reader is asked about those that it has not seen."""
    events = _account_events(venture, 0, None)
    return _cleared(venture, events, {event.seq for event in events})


def for_journal(venture: Venture, days: Sequence[date], may_ask: bool) -> dict[str, dict[int, str]]:
    """By heading, the texts of events by their number. Accounts are given only for these days."""
    log, events = venture.log, list[Event]()
    for day in days:
        after, last = (log.seq_at(start_of(day + timedelta(days=n), venture.zone)) for n in (0, 1))
        events += _account_events(venture, after, last + 1)
    fresh = {event.seq for event in events if may_ask and event.at > venture.now() - _FRESH}
    sections = {"Chosen by the owner": chosen(venture), "In the agents' words": _cleared(venture, events, fresh)}
    return {
        heading: {it.seq: it.text + " (reported)" * it.reported for it in passages if it.seq}
        for heading, passages in sections.items()
    }


def _account_events(venture: Venture, after: int, before: int | None) -> list[Event]:
    sorts = _ACCOUNTS.items() if venture.settings.journal.agent_accounts else ()
    return [
        it for kind, most in sorts for it in venture.log.events(after=after, before=before, kinds=[kind], last=most)
    ]


def _cleared(venture: Venture, events: Sequence[Event], may_ask: Collection[int]) -> list[Passage]:
    settled = {*_WITHDRAWN.get(venture), *(it.seq for it in chosen(venture))}
    found = {it.seq: _of_event(venture, it) for it in events if it.seq not in settled and it.standing == "reported"}
    texts = agent_accounts.cleared(venture, {seq: it.text for seq, it in found.items()}, may_ask)
    return [replace(found[seq], text=text) for seq, text in sorted(texts.items())]


def choose(venture: Venture, codes: Sequence[str], *, shared: bool) -> None:
    """Shares these passages, or stops sharing them. If one code is wrong, nothing changes."""
    with venture.store.write():
        kept = set(_CHOSEN.get(venture))
        for code in codes:
            if (passage := _find(venture, code)) is None and (shared or code not in kept):
                raise SolventError(f"No passage has the code {code[:40]!r} now.", "`solvent share` shows them.")
            if passage and passage.seq and passage.at and not (shared and code in kept):
                if not shared:
                    _WITHDRAWN.put(venture, sorted({*_WITHDRAWN.get(venture), passage.seq}))
                closed_days.set_revised(venture, [venture.day_of(passage.at)], to=True)
        _CHOSEN.put(venture, sorted(kept | set(codes) if shared else kept - set(codes)))


def _in_order(passages: Sequence[Passage]) -> list[Passage]:
    return sorted({passage.code: passage for passage in passages}.values(), key=lambda passage: passage.seq or 0)


def _find(venture: Venture, code: str) -> Passage | None:
    if not (parts := _CODE.fullmatch(code)):
        return None
    if parts[1]:
        found = _documents(venture, int(parts[2] or 0))
    else:
        found = [_of_event(venture, event) for event in filter(None, [venture.log.event(int(parts[2]))])]
    return next((passage for passage in found if passage.code == code), None)


def _documents(venture: Venture, version: int | None) -> list[Passage]:
    more = (passage for hook in venture.parts(Passages) for passage in hook.run(venture, version))
    return [Passage("mission", "Mission", charter.mission(venture).strip()), *more]


def _of_event(venture: Venture, event: Event) -> Passage:
    text = feed.describe(venture, event, _LONGEST)
    if event.kind == ClaimMade.KIND:
        text += f" Solvent's verdict: {register.get(venture, ClaimMade.of(event).claim).verdict}."
    title = _TITLES.get(event.kind, "Intervention" if event.actor == OWNER else "Event")
    return Passage(str(event.seq), title, text, event.at, event.standing == "reported")
