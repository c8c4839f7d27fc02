"""Secrets from Doppler. They are held in memory only, and asked for when `.env` and the environment lack a name."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

from solvent.connectors import http
from solvent.connectors.doppler.settings import DopplerSettings
from solvent.gate.action import Failed, NotYet
from solvent.gate.features import Feature
from solvent.store.venture import Vault, Venture

FRESH_FOR = timedelta(minutes=10)
RETRY_WAITS_S = (0.5, 2, 5)


@dataclass(frozen=True)
class _Download:
    at: datetime
    token: str = field(repr=False)
    values: dict[str, str] = field(repr=False)


_downloads: "WeakKeyDictionary[Venture, _Download]" = WeakKeyDictionary()


def secret(venture: Venture, name: str) -> str | None:
    """Its value, if Doppler has it. A failure raises NotYet, so that an approved request is tried again."""
    settings = venture.settings.table(DopplerSettings)
    if name == settings.token or not (token := venture.secrets.get(settings.token)):
        return None
    last = _downloads.get(venture)
    if last is None or last.token != token or last.at + FRESH_FOR <= venture.now():
        try:
            values = _download(venture, token) if last else download(venture, token)
        except Failed as error:
            if last is None or not error.temporary:  # an outage is ridden out, and a revoked token is not
                raise NotYet(error.cause, error.fix) from error
            values = last.values
        last = _downloads[venture] = _Download(venture.now(), token, values)
    return last.values.get(name, "").strip() or None


def download(venture: Venture, token: str) -> dict[str, str]:
    """Tries again after a passing fault, for a process that has no earlier copy to fall back on."""
    for wait in RETRY_WAITS_S:
        try:
            return _download(venture, token)
        except Failed as error:
            if not error.temporary:
                raise
        venture.clock.sleep(wait)
    return _download(venture, token)


def _download(venture: Venture, token: str) -> dict[str, str]:
    base_url = venture.settings.table(DopplerSettings).base_url
    with http.before_the_effect(), http.Api("Doppler", base_url, token) as api:
        values = api.ask(dict[str, str], "GET", "/v3/configs/config/secrets/download", params={"format": "json"})
        if not values:  # even an empty config holds its own name
            raise http.NoAnswer("Doppler gave an empty reply.")
    for name in venture.settings.secret_names():
        venture.secrets.learn(values.get(name, "").strip())
    return values


def key(venture: Venture) -> str:
    return venture.settings.table(DopplerSettings).token


FEATURE = Feature(Vault(key, secret))
