"""What Telegram adds to a venture. A shift imports this file too, so the rest loads only when it is used."""

import threading
from collections.abc import Iterator
from functools import partial

from solvent.connectors.telegram.settings import TelegramSettings
from solvent.gate import alerts
from solvent.gate.features import Check, Checks, Chore, Feature, Listener, Missing
from solvent.owner import outbox
from solvent.store.venture import Venture


def channels(venture: Venture) -> list[outbox.Channel]:
    if (settings := venture.settings.find(TelegramSettings)) is None:
        return []
    from solvent.connectors.telegram import cards

    return [
        outbox.Channel(f"Telegram user {user}", cards.SIZE, partial(cards.send_part, venture, user))
        for user in settings.users
    ]


def _deliver(venture: Venture) -> None:
    outbox.deliver(venture, channels(venture))


def _listen(venture: Venture, finished: threading.Event) -> None:
    from solvent.connectors.telegram import bot

    bot.listen(venture, finished)


def _missing(venture: Venture) -> list[str]:
    settings = venture.settings.find(TelegramSettings)
    unset = settings is not None and not venture.secrets.get(settings.token)
    return [f"The secret {settings.token} is not set in .env."] if settings and unset else []


def _checks(venture: Venture, live: bool) -> Iterator[Check]:
    from solvent.connectors.telegram import api

    try:
        detail = f"The token is that of @{api.call(venture, 'getMe')['username']}."
        for user in venture.settings.table(TelegramSettings).users if live else ():
            api.send(venture, user, "A test from `solvent doctor`.")
        yield Check("telegram", "pass", detail + " Sent a test." * live)
    except outbox.NotSent as error:
        yield Check("telegram", "fail", error.cause, error.fix)


FEATURE = Feature(
    Chore("telegram", outbox.EVERY, _deliver, (alerts.ALERT,), with_wake=True),
    Listener(_listen),
    Missing(_missing),
    Checks(_checks),
)
