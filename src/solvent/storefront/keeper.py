"""The daemon's thread that keeps the storefront up, with the settings that are in force."""

import threading
import time
from contextlib import suppress

from solvent.core.errors import SolventError
from solvent.gate import alerts
from solvent.sites.feature import watch
from solvent.store.venture import Venture
from solvent.storefront import catalog, process
from solvent.storefront.settings import StorefrontSettings

TICK_S = 0.5
STEADY_S = 10
"""A storefront that has been up for this long is working."""


def keep_up(venture: Venture, finished: threading.Event) -> None:
    failures = 0
    while not finished.wait(min(failures * TICK_S, STEADY_S)):
        if (settings := venture.settings.find(StorefrontSettings)) is None:
            finished.wait(STEADY_S)
            continue
        started = time.monotonic()
        try:
            _serve(venture, settings, finished)
            failures = 0
        except (SolventError, OSError) as error:
            failures = failures + 1 if time.monotonic() - started < STEADY_S else 1
            if failures > 2:
                with suppress(SolventError, OSError):  # the daemon reports a database that fails
                    alerts.notice(venture, "storefront", f"The storefront is down, so no site is served. {error}")


def _serve(venture: Venture, settings: StorefrontSettings, finished: threading.Event) -> None:
    """Until the daemon ends or the settings change."""
    catalog.correct_addresses(venture, settings)
    with process.running(venture, settings) as ended:
        ticks = 0
        while not finished.wait(TICK_S) and venture.settings.find(StorefrontSettings) == settings:
            if ended.is_set():
                raise SolventError("Its process ended.", "See the output of `solvent run`.")
            if (ticks := ticks + 1) == STEADY_S / TICK_S:
                with suppress(SolventError, OSError):
                    alerts.clear(venture, "storefront", "The storefront is up again.")
                    watch(venture)
