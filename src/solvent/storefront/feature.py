"""The storefront."""

import threading
from datetime import timedelta

from solvent.gate.features import Checks, Chore, Feature, Listener, Section
from solvent.store.venture import Venture
from solvent.storefront import actions, form_reading, reach, versions, visitors
from solvent.storefront.events import FormReceived


def _listen(venture: Venture, finished: threading.Event) -> None:
    from solvent.storefront import keeper  # which only the daemon needs

    keeper.keep_up(venture, finished)


FEATURE = Feature(
    actions.Log(),
    actions.Data(),
    actions.RollBack(),
    Chore("old apps", timedelta(days=1), versions.tidy),
    Chore("storefront's address", timedelta(minutes=30), reach.watch),
    Section("Visitors", visitors.brief, 400),
    form_reading.QUESTION,
    Chore("forms", timedelta(minutes=15), form_reading.read_new, on=(FormReceived,), with_wake=True),
    Checks(reach.checks),
    Listener(_listen),
)
