"""The only way by which anybody's words reach the report or the published journal: the owner reads them, and chooses.

A choice is kept as a code that holds a hash of the text, so a text that is edited, erased or pruned is shared no more.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from solvent.core.errors import SolventError
from solvent.core.events import OWNER, Event
from solvent.evidence import decisions
from solvent.owner import event_search, feed
from solvent.research.missions import owner_commands as missions
from solvent.research.missions import record
from solvent.store.venture import Venture
from solvent.venture import charter

_CHOSEN = "shared_passages"
_CODE = re.compile(r"(mission|report(?=\d)|(?=\d))(\d{0,15})-[0-9a-f]{6}")
_LONGEST = 2000
_TITLES = {decisions.MADE: "Decision", "claim.made": "Claim", "handover.left": "Handover"}


@dataclass(frozen=True)
class Passage:
    source: str
    """ "mission", "report" and its version, or the number of an event."""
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


def offered(venture: Venture, most: int) -> list[Passage]:
    """The mission, its report, and the latest events of each sort, with whatever is chosen already."""
    events = [event for kind in _TITLES for event in venture.log.events(kinds=[kind], last=most)]
    events += event_search.find(venture, event_search.Filter("interventions"), most=most).events
    found = [_mission(venture), *_reports(venture), *(_of_event(venture, event) for event in events), *chosen(venture)]
    return _in_order(found)


def chosen(venture: Venture) -> list[Passage]:
    return _in_order([passage for code in venture.store.get(_CHOSEN, []) if (passage := _find(venture, code))])


def choose(venture: Venture, codes: Sequence[str], *, shared: bool) -> None:
    """All of them or none."""
    store = venture.store
    with store.write():
        kept = set(store.get(_CHOSEN, []))
        for code in codes:
            if (passage := _find(venture, code)) is None and (shared or code not in kept):
                raise SolventError(f"No passage has the code {code[:40]!r} now.", "`solvent share` shows them.")
            if passage and passage.seq and passage.at and (code in kept) != shared:
                store.run("UPDATE journal_days SET revised = 1 WHERE day = ?", venture.day_of(passage.at))
        store.put(_CHOSEN, sorted(kept | set(codes) if shared else kept - set(codes)))


def _in_order(passages: Sequence[Passage]) -> list[Passage]:
    return sorted({passage.code: passage for passage in passages}.values(), key=lambda passage: passage.seq or 0)


def _find(venture: Venture, code: str) -> Passage | None:
    if not (parts := _CODE.fullmatch(code)):
        return None
    if parts[1]:
        found = [_mission(venture), *_reports(venture, int(parts[2] or 0))]
    else:
        found = [_of_event(venture, event) for event in filter(None, [venture.log.event(int(parts[2]))])]
    return next((passage for passage in found if passage.code == code), None)


def _mission(venture: Venture) -> Passage:
    return Passage("mission", "Mission", charter.mission(venture).strip())


def _reports(venture: Venture, version: int | None = None) -> Iterator[Passage]:
    """By default the final one, or else the latest."""
    if not (0 < (version if version is not None else 1) <= getattr(record.last_report(venture), "id", 0)):
        return
    report = missions.report(venture, version)
    parts = [report.text, *(f"**No source bears this out:** {fault}" for fault in report.faults)]
    for source in missions.sources(venture, report):
        lines = f"{source.statement}\n{source.detail[:1500]}".splitlines()
        parts += [f"Source [{source.name}]:", "\n".join(f"    {row}" for row in lines)]
    yield Passage(f"report{report.id}", f"Report, version {report.id}", "\n\n".join(parts), report.at, reported=True)


def _of_event(venture: Venture, event: Event) -> Passage:
    text = feed.describe(venture, event, _LONGEST)
    if event.kind == "claim.made":
        verdict = venture.store.value("SELECT verdict FROM claims WHERE id = ?", event.data["claim"])
        text += f" Solvent's verdict: {verdict}."
    title = _TITLES.get(event.kind, "Intervention" if event.actor == OWNER else "Event")
    return Passage(str(event.seq), title, text, event.at, event.standing == "reported")
