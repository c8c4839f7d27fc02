"""The storefront."""

import threading

from solvent.gate.features import Feature, Listener
from solvent.store.venture import Venture


def _listen(venture: Venture, finished: threading.Event) -> None:
    from solvent.storefront import keeper  # which only the daemon needs

    keeper.keep_up(venture, finished)


FEATURE = Feature(Listener(_listen))
