"""Whether the venture has gone without working for so long that nobody should pay it."""

from datetime import datetime, timedelta

from solvent.books import clock_gaps
from solvent.connectors.stripe.settings import StripeSettings
from solvent.gate import workers
from solvent.store.venture import Venture
from solvent.venture import life


def why(venture: Venture) -> str:
    """Its phase, or "stopped". Empty while it may sell."""
    now, stop = life.current(venture), workers.STOPPED.get(venture)
    if now.phase == "live" and not stop:
        return ""
    long_ago = clock_gaps.ago(venture, timedelta(days=venture.settings.table(StripeSettings).paused_days))
    if now.phase != "live" and (now.phase != "paused" or datetime.fromisoformat(now.since) <= long_ago):
        return now.phase
    return "stopped" if stop and (stopped := venture.log.event(stop)) and stopped.at <= long_ago else ""
