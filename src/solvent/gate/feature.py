"""What the gate gives every venture: the actions that reach the owner, and the chores that keep requests moving."""

from collections.abc import Iterator
from datetime import timedelta

from solvent.books import holds, rent
from solvent.books.events import BooksEvent
from solvent.core.events import OwnerEvent
from solvent.gate import action_records, approvals, asking, lifecycle, outdated, recovery
from solvent.gate.events import ActionHalted, RequestApproved, RequestRejected
from solvent.gate.features import Chore, Faults, Feature
from solvent.store.venture import Venture
from solvent.venture.events import OwnerEdited


def _tend_requests(venture: Venture) -> None:
    outdated.review(venture)
    approvals.remind_and_expire(venture)


def _wrong_holds(venture: Venture) -> Iterator[str]:
    started = {(it.id, it.held) for it in action_records.unsettled(venture) if it.state == "started" and it.held}
    held = {(hold.action, hold.amount) for hold in holds.current(venture)}
    for action in sorted({action for action, _ in started ^ held}):
        yield f"The hold of action {action} does not match the action."


FEATURE = Feature(
    asking.RequestFunds(),
    asking.RequestHelp(),
    asking.Say(),
    asking.End(),
    Chore(
        "approved requests",
        timedelta(minutes=10),
        recovery.carry_out_approved,
        on=(RequestApproved, RequestRejected, ActionHalted, OwnerEvent),
        with_wake=True,
    ),
    Chore("unknown outcomes", timedelta(minutes=15), recovery.look_up_unknown, with_wake=True),
    Chore("reminders", timedelta(hours=1), _tend_requests, on=(OwnerEdited,), with_wake=True),
    Chore("rent", timedelta(hours=1), rent.charge),
    Chore("life", timedelta(hours=1), lifecycle.review, (BooksEvent,)),
    Faults(_wrong_holds),
)
