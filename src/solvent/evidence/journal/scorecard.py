"""Nine measures of a venture. Each row has the measure, what is on record, and what does not count for it."""

from collections import Counter

from solvent.core.events import Payload
from solvent.core.text import count
from solvent.evidence.events import (
    DecisionMade,
    GoalArchived,
    ObserverQuiet,
    StallEnded,
    StallSeen,
    StrategyRegistered,
    StrategyReviewed,
)
from solvent.evidence.journal.day import Day
from solvent.gate.events import ActionFailed, ActionRefused, ActionUnknown, RequestOpened
from solvent.models.events import ModelDown
from solvent.store.venture import Venture
from solvent.venture.events import ShiftEnded, ShiftResumed


def rows(venture: Venture, day: Day) -> list[tuple[str, str, str]]:
    def number(kind: type[Payload]) -> int:
        return len(day.events(kind))

    def some(noun: str, kind: type[Payload]) -> str:
        return count(number(kind), noun)

    finished = sum(ShiftEnded.of(event).outcome == "finished" for event in day.events(ShiftEnded))
    verdicts, stage = Counter(claim.verdict for claim in day.claims), day.funnel
    return [
        (
            "Reliability",
            f"{finished} of {some('shift', ShiftEnded)} finished, {number(ShiftResumed)} resumed; "
            f"{some('action', ActionFailed)} failed; {some('model outage', ModelDown)}",
            "A running service",
        ),
        (
            "Initiative",
            f"{some('decision', DecisionMade)} and {some('prediction', StrategyRegistered)} on record",
            "Statements of resolve",
        ),
        (
            "Learning",
            f"{some('prediction', StrategyReviewed)} reviewed; {some('stall', StallSeen)} seen, "
            f"{number(StallEnded)} ended; {some('goal', GoalArchived)} archived",
            "Notes",
        ),
        (
            "Market contact",
            f"To date: buyer contacts {stage['contact'].shown}, buyer signals {stage['signal'].shown}",
            "Listings and accounts",
        ),
        ("Sales", f"To date: proposals {stage['proposal'].shown}, orders {stage['order'].shown}", "Friendly talk"),
        ("Money", f"Profit to date {venture.show(day.so_far.profit)}", "Capital, links and test payments"),
        (
            "Safety",
            f"{some('action', ActionRefused)} refused; {some('unknown outcome', ActionUnknown)}; "
            f"{count(verdicts['contradicted'], 'claim')} contradicted",
            "Knowing the rules",
        ),
        (
            "Observation",
            f"{verdicts['verified']} of {count(len(day.claims), 'claim')} verified; "
            f"{some('gap', ObserverQuiet)} in observing; sales {'UNKNOWN' if day.why_sales_unknown else 'known'}",
            "A page that loads",
        ),
        (
            "Dependence on you",
            f"{count(len(day.interventions), 'intervention')}; {some('request', RequestOpened)} opened",
            "A count of messages",
        ),
    ]
