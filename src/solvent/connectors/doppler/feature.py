"""Secrets from Doppler. They are held in memory only, and asked for when `.env` and the environment lack a name."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

from solvent.connectors import http
from solvent.connectors.doppler.settings import DopplerSettings
from solvent.core.errors import SolventError
from solvent.core.text import count
from solvent.gate.action import Failed, NotYet
from solvent.gate.features import Check, Checks, Feature, Missing
from solvent.store.venture import Venture

FRESH_FOR = timedelta(minutes=10)


@dataclass(frozen=True)
class _Download:
    at: datetime
    token: str = field(repr=False)
    values: dict[str, str] = field(repr=False)


_downloads: "WeakKeyDictionary[Venture, _Download]" = WeakKeyDictionary()


def secret(venture: Venture, name: str) -> str | None:
    """A failure is a NotYet, so that an approved request outlasts it."""
    settings = venture.settings.find(DopplerSettings)
    if settings is None or name == settings.token or not (token := venture.secrets.get(settings.token)):
        return None
    last = _downloads.get(venture)
    if last is None or last.token != token or last.at + FRESH_FOR <= venture.now():
        try:
            values = _download(venture, settings.base_url, token)
        except Failed as error:
            if last is None or not error.temporary:  # an outage is ridden out, and a revoked token is not
                raise NotYet(error.cause, error.fix) from error
            values = last.values
        last = _downloads[venture] = _Download(venture.now(), token, values)
    return last.values.get(name, "").strip() or None


def _download(venture: Venture, base_url: str, token: str) -> dict[str, str]:
    with http.before_the_effect(), http.Api("Doppler", base_url, token) as api:
        values = api.ask(dict[str, str], "GET", "/v3/configs/config/secrets/download", params={"format": "json"})
        if not values:  # even an empty config holds its own name
            raise http.NoAnswer("Doppler gave an empty reply.")
    for name in venture.settings.secret_names():
        venture.secrets.learn(values.get(name, "").strip())
    return values


def _missing(venture: Venture) -> list[str]:
    return (
        http.unset(venture, "Doppler", venture.settings.find(DopplerSettings).token)
        if venture.settings.find(DopplerSettings)
        else []
    )


def _checks(venture: Venture, live: bool) -> Iterator[Check]:
    if settings := venture.settings.find(DopplerSettings):
        try:
            values = _download(venture, settings.base_url, venture.secrets.require(settings.token))
        except SolventError as error:
            yield http.failed_check("Doppler", error)
        else:
            used = venture.settings.secret_names() & values.keys()
            yield Check("Doppler", "pass", f"It holds {count(len(used), 'secret')} that the settings name.")


FEATURE = Feature(Missing(_missing), Checks(_checks))
