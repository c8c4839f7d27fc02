"""The storefront."""

import threading
from datetime import timedelta

from solvent.gate.features import Chore, Feature, Listener
from solvent.store.venture import Venture
from solvent.storefront import actions, versions


def _listen(venture: Venture, finished: threading.Event) -> None:
    from solvent.storefront import keeper  # which only the daemon needs

    keeper.keep_up(venture, finished)


FEATURE = Feature(
    actions.Log(),
    actions.Data(),
    actions.RollBack(),
    Chore("old apps", timedelta(days=1), versions.tidy),
    Listener(_listen),
)
