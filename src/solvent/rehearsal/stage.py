"""A simulated venture: the real scheduler, chores and shifts, on a virtual clock, with stand-ins for every service."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Self

from solvent.core import locks
from solvent.core.clock import VirtualClock, stamp
from solvent.core.errors import SolventError
from solvent.ops import new_venture
from solvent.rehearsal import isolation
from solvent.rehearsal.isolation import Tables
from solvent.rehearsal.services import front
from solvent.rehearsal.services.cloudflare import CloudflareService
from solvent.rehearsal.services.github import GithubService
from solvent.rehearsal.services.mail import MailService
from solvent.rehearsal.services.model import ModelService, Say, Seen
from solvent.rehearsal.services.search import SearchService
from solvent.rehearsal.services.stripe import StripeService
from solvent.rehearsal.services.web import WebService
from solvent.runtime import chores, launch, scheduler, wiring
from solvent.shift import work
from solvent.store.venture import SIMULATED, Venture
from solvent.storefront.settings import StorefrontSettings
from solvent.venture.shifts import Shift

START = datetime(2027, 3, 1, 9, tzinfo=UTC)  # a Monday
Script = Callable[[Seen], Say]


class Stage:
    """As a context manager it makes the venture in `root`, which must be new or empty, and serves its stand-ins.

    With a `script`, every model is a stand-in. Without one, the models are those in `tables`, and `keys` has their
    secrets, which are never written to the folder. `pace` is the least time between two rounds of chores.
    """

    def __init__(
        self,
        root: Path,
        tables: Tables,
        mission: str,
        *,
        script: Script | None,
        keys: Mapping[str, str] | None = None,
        constitution: str | None = None,
        seed: int = 0,
        start: datetime = START,
        pace: timedelta = timedelta(hours=1),
    ) -> None:
        require_unused(root)
        self.root, self.pace, self.clock = root, pace, VirtualClock(start)
        self.tables = isolation.isolated(tables)
        self._has_github, self._has_storefront, self.seed = "github" in tables, "storefront" in tables, seed
        self._mission, self._constitution, self._script, self._keys = mission, constitution, script, keys or {}
        self._stack = ExitStack()
        self.capped = False
        """Whether a shift has been cut short by `venture.model_cap`."""
        self.decided = 0
        """How many cards the simulated owner has decided."""
        self.outage: str | None = None
        """Why a model did not answer, once one has not."""

    def __enter__(self) -> Self:
        with ExitStack() as self._stack:
            self._stack.enter_context(_loopback_unproxied())
            secrets = self._serve()
            self.root.mkdir(parents=True, exist_ok=True)
            if self._constitution is not None:
                (self.root / "CONSTITUTION.md").write_text(self._constitution, encoding="utf-8")
            self.folder = new_venture.create(self.root, isolation.written(self.tables), self._mission, secrets)
            self.venture = self.open()
            SIMULATED.put(self.venture, True)
            self._mark_time()
            self._open_storefront()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            self._mark_time()

    def _open_storefront(self) -> None:
        if settings := self.venture.settings.find(StorefrontSettings):
            from solvent.storefront import process

            self._stack.enter_context(locks.trying(self.folder.run_lock))
            self._stack.enter_context(process.running(self.venture, settings))
            self.web.domains[front.DOMAIN] = partial(front.relay, settings.port)

    def _mark_time(self) -> None:
        """Saves the time, at which the venture's clock stands once the rehearsal is over."""
        self.folder.simulated.write_text(stamp(self.clock.now()))

    def _serve(self) -> dict[str, str]:
        """Starts the stand-ins and points the settings at them. Gives their secrets."""
        serve, currency = self._stack.enter_context, self.tables.get("venture", {}).get("currency", "USD")
        self.web, self.mail = serve(WebService()), serve(MailService(self.clock))
        self.search, self.cloudflare = serve(SearchService(lambda _: ())), serve(CloudflareService())
        self.stripe = serve(StripeService(self.clock, self.seed, currency=currency))
        self.model = serve(ModelService(self._script or _unscripted, cache=True))
        self.web.sites[self.cloudflare.url.removeprefix("http://")] = self.cloudflare.handle
        secrets = {**self.search.secrets, **self.cloudflare.secrets, "STRIPE_KEY": self.stripe.key}
        toml = self.search.settings(self.tables["search"].get("provider", "brave")) + self.cloudflare.settings()
        if self._has_github:
            self.github = serve(GithubService(self.root / ".solvent" / "github"))
            secrets, toml = secrets | self.github.secrets, toml + self.github.settings()
        served = isolation.read(toml) | {
            "mail": {"address": self.mail.address, "smtp": self.mail.smtp_url, "imap": self.mail.imap_url},
            "stripe": {"key": "STRIPE_KEY", "base_url": self.stripe.url},
            "web": {"allow_private": [self.cloudflare.url]},
        }
        if self._has_storefront:
            served["storefront"] = {"domain": front.DOMAIN, "port": front.free_port(), "front": "tunnel"}
        if self._script:
            served["models"] = isolation.stand_in_models(self.tables, self.model.url)
            secrets[isolation.STAND_IN_KEY] = "stand-in-model-key-0123456789"
        self.tables = isolation.merged(self.tables, served)
        return secrets

    def open(self) -> Venture:
        """Another handle on the venture, as another process would have."""
        # A plugin's action could reach anything.
        features = [feature for feature in wiring.FEATURES if feature.package != "solvent.connectors.plugins"]
        venture = Venture(self.folder, self.clock, features, self._keys)
        venture.simulated_web = self.web.url
        return self._stack.enter_context(venture)

    def forget(self) -> None:
        """The stand-ins keep what they were sent, for a drill to judge by. Over months it would only fill memory."""
        for service in (self.web, self.search, self.cloudflare, self.stripe, self.model):
            service.requests.clear()
        self.model.seen.clear()

    def launch(self) -> None:
        """As `run` does: the first shift falls due at once."""
        launch.prepare(self.venture, start_at_once=True)

    def work(self, shift: Shift) -> None:
        worked = work.work(self.venture, shift.agent, shift.id)
        self.capped |= worked.fault is not None and worked.fault.kind == "cap"
        if worked.outcome == "model_down":
            self.outage = worked.reason

    def tick(self) -> datetime:
        """What `run` would do now. Gives when it next has something to do."""
        venture = self.venture
        while True:
            head = venture.log.head()
            next_chore, next_slot = chores.run_due(venture), scheduler.tick(venture)
            for shift in scheduler.wanting_a_worker(venture):
                self.work(shift)
            if venture.log.head() == head:
                next_round = max(next_chore or venture.now(), venture.now() + self.pace)
                return min(next_round, next_slot or next_round, chores.next_timed(venture) or next_round)

    def run_until(self, end: datetime) -> None:
        """As if `run` were up until then. What falls due at `end` itself is left for the next tick."""
        if self.venture.launched_at is None:
            self.launch()
        while self.clock.now() < end:
            coming = min(self.tick(), end)
            self.clock.advance(max(coming - self.clock.now(), timedelta(seconds=1)))
        self._mark_time()

    def pass_time(self, **length: float) -> None:
        self.run_until(self.clock.now() + timedelta(**length))
        self.tick()


def require_unused(root: Path) -> None:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise SolventError(f"{root} is in use.", "A rehearsal needs a new or empty folder.")


@contextmanager
def _loopback_unproxied() -> Iterator[None]:
    """Connectors obey the machine's `http_proxy`, which could not reach the stand-ins and must not hear of them."""
    before = os.environ.get("no_proxy")
    listed = before or os.environ.get("NO_PROXY", "")
    os.environ["no_proxy"] = listed if listed == "*" else f"127.0.0.1,{listed}".rstrip(",")
    try:
        yield
    finally:
        os.environ.pop("no_proxy", None)
        if before is not None:
            os.environ["no_proxy"] = before


def _unscripted(_: Seen) -> Say:
    raise AssertionError("a venture with real models called the stand-in")
