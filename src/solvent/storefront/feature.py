"""The storefront."""

import threading
from datetime import timedelta

from solvent.gate.features import Checks, Chore, Feature, Listener
from solvent.store.venture import Venture
from solvent.storefront import actions, reach, versions


def _listen(venture: Venture, finished: threading.Event) -> None:
    from solvent.storefront import keeper  # which only the daemon needs

    keeper.keep_up(venture, finished)


FEATURE = Feature(
    actions.Log(),
    actions.Data(),
    actions.RollBack(),
    Chore("old apps", timedelta(days=1), versions.tidy),
    Chore("storefront's address", timedelta(minutes=30), reach.watch),
    Checks(reach.checks),
    Listener(_listen),
)
