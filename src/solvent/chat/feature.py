"""What Telegram adds to a venture. A shift imports this file too, so the rest loads only when it is used."""

import threading
from collections.abc import Iterator
from functools import partial

from solvent.connectors import outbox
from solvent.gate import alerts
from solvent.gate.features import Check, Chore, Feature
from solvent.store.venture import Venture


def channels(venture: Venture) -> list[outbox.Channel]:
    if (settings := venture.settings.telegram) is None:
        return []
    from solvent.chat import cards

    return [
        outbox.Channel(f"Telegram user {user}", cards.SIZE, partial(cards.send_part, venture, user))
        for user in settings.users
    ]


def _deliver(venture: Venture) -> None:
    outbox.deliver(venture, channels(venture))


def _listen(venture: Venture, finished: threading.Event) -> None:
    from solvent.chat import bot

    bot.listen(venture, finished)


def _missing(venture: Venture) -> list[str]:
    settings = venture.settings.telegram
    unset = settings is not None and not venture.secrets.get(settings.token)
    return [f"The secret {settings.token} is not set in .env."] if settings and unset else []


def _checks(venture: Venture, live: bool) -> Iterator[Check]:
    from solvent.chat import api

    try:
        detail = f"The token is that of @{api.call(venture, 'getMe')['username']}."
        for user in api.settings_of(venture).users if live else ():
            api.send(venture, user, "A test from `solvent doctor`.")
        yield Check("telegram", "pass", detail + " Sent a test." * live)
    except outbox.NotSent as error:
        yield Check("telegram", "fail", error.cause, error.fix)


FEATURE = Feature(
    chores=(Chore("telegram", outbox.EVERY, _deliver, (alerts.ALERT,), with_wake=True),),
    listen=_listen,
    missing=_missing,
    checks=_checks,
)
