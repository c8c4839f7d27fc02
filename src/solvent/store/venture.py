"""An open venture: the handle that every layer above is given. Each part loads when it is first used."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar
from zoneinfo import ZoneInfo

from solvent.core import money
from solvent.core.clock import Clock, start_of
from solvent.core.errors import SolventError
from solvent.core.events import DECLARED, Payload
from solvent.core.features import Listing, Part, When, settings_modules
from solvent.core.files import stat_of
from solvent.core.layout import Folder, read_owner_file
from solvent.core.secrets import Secrets
from solvent.store import migrate
from solvent.store.connect import open_store
from solvent.store.database import Store
from solvent.store.facts import Fact
from solvent.store.log import Log

if TYPE_CHECKING:
    from solvent.core.settings.root import Settings

P = TypeVar("P", bound=Part)
LAUNCHED_AT = Fact[datetime | None]("launched_at", None)
CURRENCY = Fact[str]("currency", "")
"""Of the books, from launch on."""
EVER_ON = Fact[list[str] | None]("features", None)
"""The packages that have been on since launch. None if it was launched before these were kept: any may have been."""
SIMULATED = Fact[bool]("simulated", False)


class Vault(Part):
    """A service that holds secrets. It is asked for those that `.env` and the environment lack."""

    FILE = "vault"

    def __init__(self, key: "Callable[[Venture], str]", secret: "Callable[[Venture, str], str | None]") -> None:
        self.key = key
        """Gives the name of the secret that opens it."""
        self.secret = secret


class Venture:
    def __init__(
        self, folder: Folder, clock: Clock, features: Sequence[Listing], environ: Mapping[str, str] = os.environ
    ) -> None:
        self.folder = folder
        self.clock = clock
        self.features = features
        self._parts: dict[tuple[type[Part], When], Sequence[Any]] = {}
        self._environ = environ
        self.simulated_web: str | None = None
        """While a rehearsal runs: the server that answers for the whole web."""
        self.model_cap: int | None = None
        """The most that models may cost in a rehearsal, where they alone are real money."""
        self._edited = self._edit_times()
        self._currency: str | None = None
        """Of the books, once they have one."""
        self._written_currency = ""

    @cached_property
    def secrets(self) -> Secrets:
        secrets = Secrets(self.folder.env, self._environ, self._ask_vaults)
        self._load(secrets)
        return secrets

    def _ask_vaults(self, name: str) -> str | None:
        return next(filter(None, (vault.secret(self, name) for vault in self.parts(Vault))), None)

    def _load(self, secrets: Secrets) -> None:
        secrets.reload()
        for path in self.folder.credentials.glob("*.json"):
            secrets.learn(json.loads(path.read_bytes())["value"])

    @cached_property
    def settings(self) -> "Settings":
        return self._read_settings()

    def parts(self, kind: type[P], when: When | None = None) -> Sequence[P]:
        """All of one kind that the features add, in the order of the wiring."""
        found, when = self._parts, when or kind.WHEN
        if (kind, when) not in found:
            parts = (part for feature in self._asked(when) for part in feature.parts(kind))
            found[kind, when] = [part for part in parts if when != "on" or part.is_wanted(self.settings)]
        return found[kind, when]

    def _asked(self, when: When) -> Sequence[Listing]:
        earlier = EVER_ON.get(self) if when == "ever on" else ()
        if when == "always" or (earlier is None and self.launched_at):
            return self.features
        return [each for each in self.features if each.package in (earlier or ()) or each.is_on(self.settings)]

    def declaration(self, kind: str) -> type[Payload]:
        """Of a kind of event, found by importing `events.py` modules. A bare `Payload` if none declares it."""
        for feature in () if kind in DECLARED else sorted(self.features, key=lambda it: bool(it.table and not it.on)):
            if feature.load("events") and kind in DECLARED:
                break
        return DECLARED.get(kind, Payload)

    @property
    def migrations(self) -> migrate.Migrations:
        return migrate.find(self.features)

    @cached_property
    def store(self) -> Store:
        store = self.__dict__["store"] = open_store(self.folder, self.secrets, self.migrations)
        if "settings" in self.__dict__:  # read while the database was out of reach
            self.settings = self._in_the_books_currency(self.settings)
        return store

    @cached_property
    def log(self) -> Log:
        return Log(self.store, self.clock)

    def parse_settings(self, text: str) -> "Settings":
        from solvent.core.settings.root import parse

        return parse(
            text, self.folder.settings, settings_modules(self.features), launched=self.folder.launched.exists()
        )

    def _read_settings(self) -> "Settings":
        settings = self.parse_settings(read_owner_file(self.folder.settings))
        self.secrets.watch(settings.secret_names())
        self._written_currency = settings.venture.currency
        self.__dict__.setdefault("settings", settings)  # opening the database may ask the vault, which reads them
        return self._in_the_books_currency(settings)

    def _in_the_books_currency(self, settings: "Settings") -> "Settings":
        """The settings with the books' currency, so that an edit of `venture.currency` after launch has no effect."""
        if self._currency is None and (self.folder.postgres.exists() or self.folder.database.exists()):
            with suppress(SolventError, OSError):  # whatever needs the books will meet the same fault, and report it
                self._currency = CURRENCY.get(self) or None
        if self._currency in (None, settings.venture.currency):
            return settings
        # The rates may have been rewritten for the other currency, so none is believed.
        kept = {
            "venture": settings.venture.model_copy(update={"currency": self._currency}),
            "money": settings.money.model_copy(update={"rates": {}}),
        }
        return settings.model_copy(update=kept)

    @property
    def currency_fault(self) -> str | None:
        """What to put back, if `venture.currency` was edited after the books were opened."""
        shown = self.settings.venture.currency
        kept = CURRENCY.get(self) or shown
        if kept == self._written_currency:
            return None
        return (
            f"{self.folder.settings}: venture.currency cannot change after launch, and the books stay in {kept}. "
            f'Set it back to "{kept}", with any amounts and rates that you converted.'
        )

    def refresh(self) -> bool:
        """Takes in the owner's edits, and gives whether there were any. A bad edit raises until it is mended."""
        edited = self._edit_times()
        if edited == self._edited:
            return False
        self._load(self.secrets)
        self.settings = self._read_settings()
        self._parts = {}
        self._edited = edited
        return True

    def is_edited(self) -> bool:
        """Whether `refresh` has anything to take in."""
        return self._edit_times() != self._edited

    @property
    def edit_stamp(self) -> str:
        """Differs after each edit of the owner's files that has been taken in."""
        return str(self._edited)

    def _edit_times(self) -> list[tuple[int, int] | None]:
        folder = self.folder
        files = (folder.settings, folder.env, folder.mission, folder.constitution, folder.credentials)
        return [(stat.st_mtime_ns, stat.st_size) if stat else None for stat in map(stat_of, files)]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.venture.timezone)

    def now(self) -> datetime:
        return self.clock.now()

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def today(self) -> date:
        return self.day_of(self.now())

    def midnight(self, days_ahead: int = 0) -> datetime:
        """The start of the local day."""
        return start_of(self.today() + timedelta(days=days_ahead), self.zone)

    def local(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%a %Y-%m-%d %H:%M}"

    def show(self, amount: int | None) -> str:
        return money.show(amount, self.settings.venture.currency)

    @property
    def launched_at(self) -> datetime | None:
        return LAUNCHED_AT.get(self)

    @property
    def simulated(self) -> bool:
        return SIMULATED.get(self)

    @property
    def is_record(self) -> bool:
        """Whether it is a finished rehearsal, which can only be looked at since its stand-ins are gone."""
        return self.simulated_web is None and self.simulated

    def require_going(self) -> None:
        if self.is_record:
            raise SolventError(
                f"{self.folder.root} is a SIMULATED venture, and can only be looked at.",
                "Start a real one with `solvent init DIR`.",
            )

    def another(self) -> "Venture":
        """A handle with a connection of its own, for a long read that must not keep other threads waiting."""
        return Venture(self.folder, self.clock, self.features, self._environ)

    def close(self) -> None:
        self.__dict__.pop("log", None)
        if store := self.__dict__.pop("store", None):
            store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
