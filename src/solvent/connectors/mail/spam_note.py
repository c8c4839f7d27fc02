"""Telling the owner of strangers' mail in the spam folder: one line a day, since most of it is spam indeed."""

from solvent.gate import digest
from solvent.store.facts import Fact
from solvent.store.venture import Venture

_NOTED_ON = Fact[str]("mail_spam_noted_on", "")


def add(venture: Venture) -> None:
    if _NOTED_ON.get(venture) != (today := venture.today().isoformat()):
        _NOTED_ON.put(venture, today)
        digest.note(venture, "A stranger's mail went to the spam folder. It may be a buyer's: `solvent mail held`.")
