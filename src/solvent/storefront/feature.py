"""The storefront."""

import threading
from datetime import timedelta

from solvent.gate.features import Checks, Chore, Feature, Listener, Section
from solvent.incoming import question, typed
from solvent.screening.events import ReadingOverruled
from solvent.store.venture import Venture
from solvent.storefront import actions, reach, versions, visitors
from solvent.storefront.events import FormReceived
from solvent.storefront.forms import reading, records


def _listen(venture: Venture, finished: threading.Event) -> None:
    from solvent.storefront import keeper  # which only the daemon needs

    keeper.keep_up(venture, finished)


def _form_of(venture: Venture, address: str) -> int | None:
    return max((form.id for form in records.sent_as(venture, address) if form.state == "person"), default=None)


FEATURE = Feature(
    actions.Log(),
    actions.Data(),
    actions.RollBack(),
    Chore("old apps", timedelta(days=1), versions.tidy),
    Chore("storefront's address", timedelta(minutes=30), reach.watch),
    Section("Visitors", visitors.brief, 400),
    question.QUESTION,
    Chore("forms", timedelta(minutes=2), reading.work_through, on=(FormReceived, ReadingOverruled), with_wake=True),
    Chore("dismissed forms", timedelta(days=1), reading.tidy),
    typed.TypedIn(_form_of),
    Checks(reach.checks),
    Listener(_listen),
)
