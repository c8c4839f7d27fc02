"""The observer: it writes and publishes the journal, briefs the owner and watches the scheduler. It asks no agent."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from solvent.books import rent, sales_source
from solvent.connectors.stripe.settings import StripeSettings
from solvent.core import locks
from solvent.core.clock import span
from solvent.core.errors import SolventError
from solvent.evidence import marks
from solvent.evidence.claims import pages
from solvent.evidence.claims.findings import Citation, Finding, Verifier
from solvent.evidence.journal import corrections, files, remote
from solvent.gate import alerts
from solvent.gate.features import Checks, Chore, Faults, Feature, Missing
from solvent.gate.stop import is_stopped
from solvent.owner import feed
from solvent.runtime import alarm, chores
from solvent.store.venture import Venture
from solvent.venture import life

EVERY = timedelta(hours=1)
SCHEDULER_QUIET = timedelta(minutes=10)
OBSERVER_QUIET = timedelta(hours=26)
"""Longer than a day, so that a laptop's night or a daily timer is no alarm. The dead-man's URL is the quick one."""
PING_PATIENCE_S = 15
NOTICES = ("scheduler", "journal", "journal:remote", "journal:ping")


@dataclass(frozen=True)
class Observation:
    written: list[date]
    published: list[date]
    problems: list[str]


def observe(venture: Venture) -> Observation:
    """From outside `run`, which may be down. It also writes today's journal so far."""
    alarm.require_writable(venture)
    venture.require_going()
    if venture.launched_at is None:
        raise SolventError(
            "The venture has not launched, so there is nothing to observe.", "`solvent run` launches it."
        )
    running = locks.is_held(venture.folder.run_lock)
    if quiet := _scheduler_quiet(venture, running=running):
        alerts.notice(venture, "scheduler", quiet)
    try:
        return _look(venture, alive=quiet is None, with_today=True)
    finally:
        for chore in () if running and not quiet else venture.parts(Chore):
            if alerts.ALERT in chore.on:
                chores.run(venture, chore)


def _scheduler_quiet(venture: Venture, *, running: bool) -> str | None:
    beat = venture.store.get("scheduler_beat_at")
    if beat is None or is_stopped(venture.folder) or life.current(venture).phase == "ended":
        return None
    if venture.now() - (last := datetime.fromisoformat(beat)) < SCHEDULER_QUIET:
        return None
    cause = "`solvent run` is up but stuck: restart it" if running else "`solvent run` is down: start it"
    return f"The scheduler has been quiet since {venture.local(last)}, so no shift starts. {cause}."


def _look(venture: Venture, *, alive: bool = True, with_today: bool = False) -> Observation:
    written: list[date] = []
    published: list[date] = []
    if venture.launched_at is None:
        return Observation(written, published, [])
    with locks.waiting_for(venture.folder.lock("observer")):
        if alive:
            alerts.clear(venture, "scheduler")
        _beat(venture)
        rent.charge(venture)
        with alerts.watching(venture, "journal", "Writing the journal"):
            _read_payments(venture)
            marks.catch_up(venture)
            written = corrections.make(venture)
            written += files.catch_up(venture, feed.describe, with_today=with_today)
        with alerts.watching(venture, "journal:remote", "Publishing the journal"):
            published = remote.publish(venture, with_today=with_today)
        _brief_owner(venture)
        if alive:
            with alerts.watching(venture, "journal:ping", "The dead-man's ping"):
                _ping(venture)
    return Observation(written, published, [notice.text for notice in alerts.notices(venture) if notice.key in NOTICES])


def _read_payments(venture: Venture) -> None:
    """Before a day is closed or corrected."""
    read_at = sales_source.last(venture).read_at
    behind = sales_source.doubt(venture) or (
        venture.settings.find(StripeSettings) and read_at and read_at < venture.midnight()
    )
    if behind and (files.first_open(venture) < venture.today() or corrections.due(venture)):
        from solvent.connectors.stripe import sync

        sync.attempt(venture)


def _beat(venture: Venture) -> None:
    """Reports it if the observer has not run for long."""
    store, now = venture.store, venture.now()
    with store.write():
        last = datetime.fromisoformat(store.get("observer_beat_at", now.isoformat()))
        if now - last > OBSERVER_QUIET:
            text = f"The observer did not run for {span(now - last)}, from {venture.local(last)}. It is catching up."
            venture.log.append("observer.quiet", {"since": last}, body=text)
            alerts.send(venture, "observer", text)
        store.put("observer_beat_at", now)


def _brief_owner(venture: Venture) -> None:
    settings, yesterday = venture.settings.journal, venture.today() - timedelta(days=1)
    early = venture.now().astimezone(venture.zone).hour < settings.brief_hour
    if early or venture.store.get("briefed_on", "") >= str(yesterday) or files.last_closed(venture) != yesterday:
        return
    from solvent.evidence.journal import morning_brief

    head = venture.log.head()[0]
    text = morning_brief.brief(venture, yesterday, venture.store.get("briefed_through", 0))
    if text and settings.review_model and venture.store.get("reviewed_on") != str(yesterday):
        from solvent.evidence import opinions

        venture.store.put("reviewed_on", yesterday)  # first, so that a crash cannot pay for it twice
        text += f"\n\n{opinions.review(venture, settings.review_model, yesterday)}"
    with venture.store.write():
        venture.store.put("briefed_on", yesterday)
        venture.store.put("briefed_through", head)
        if text:
            alerts.send(venture, "morning", text)


def _ping(venture: Venture) -> None:
    if (name := venture.settings.journal.ping) is None:
        return
    import httpx2

    fix = f"Check {name} in .env."
    try:
        response = httpx2.get(venture.secrets.require(name), timeout=PING_PATIENCE_S, follow_redirects=True)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:  # its text may quote the URL, which is the secret
        raise SolventError(f"There was no answer ({type(error).__name__}).", fix) from None
    if not response.is_success:
        raise SolventError(f"The answer was {response.status_code}.", fix)


def _judge(venture: Venture) -> None:
    if model := venture.settings.claims.judge:
        from solvent.evidence import opinions

        opinions.judge(venture, model)


def _page(venture: Venture, cited: Citation) -> Finding:
    from solvent.connectors.web.fetcher import address

    return pages.verify(address, venture, cited)


def _missing(venture: Venture) -> Iterable[str]:
    names = filter(None, (venture.settings.journal.token, venture.settings.journal.ping))
    return [f"The secret {name} is not set in .env." for name in names if not venture.secrets.get(name)]


FEATURE = Feature(
    Verifier("page", _page),
    Chore("observer", EVERY, _look),
    Chore("judge", EVERY, _judge, ("claim.checked",)),
    Missing(_missing),
    Checks(remote.checks),
    Faults(remote.faults),
)
