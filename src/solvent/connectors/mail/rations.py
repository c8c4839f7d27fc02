"""Daily shares, so that a flood of mail neither spends the reader's day nor buries anyone."""

from dataclasses import dataclass

from solvent.books import orders
from solvent.connectors.mail import classifier, messages, private_hosts
from solvent.connectors.mail.parser import Letter
from solvent.connectors.mail.threads import Quoted
from solvent.core import addresses
from solvent.screening import reader
from solvent.screening.reader import Question, Reading
from solvent.store.facts import Fact
from solvent.store.venture import Venture

MOST_READ_A_DAY = 25
"""From one source."""
_KEPT_FOR_THE_KNOWN = 0.5
"""Of the reader's share for mail. Strangers cannot use it."""
_MOST_FAILURES = 2
_COUNTS = Fact[tuple[str, dict[str, int]]]("mail_told", ("", {}))
"""A day, and its counts."""


@dataclass(frozen=True)
class Source:
    """A thread, a person whom the venture knows, or a stranger's domain."""

    key: str
    known: bool


def source_of(venture: Venture, sender: str, thread: int | None, *, suspect: bool) -> Source:
    if thread:
        return Source(f"thread {thread}", known=True)
    if not suspect and (orders.is_customer(venture, sender) or messages.sent_to(venture, sender)):
        return Source(addresses.mailbox(sender), known=True)
    whole = sender if private_hosts.is_private(sender) else f"@{addresses.domain_of(sender)}"
    return Source(addresses.mailbox(whole)[:12], known=False)


def used(venture: Venture, key: str) -> int:
    day, counts = _COUNTS.get(venture)
    return counts.get(key, 0) if day == venture.today().isoformat() else 0


def use(venture: Venture, key: str) -> int:
    """Gives today's count, this one included."""
    with venture.store.write():
        (day, counts), today = _COUNTS.get(venture), venture.today().isoformat()
        counts = counts if day == today else {}
        counts[key] = counts.get(key, 0) + 1
        _COUNTS.put(venture, (today, counts))
    return counts[key]


class Round:
    """One pass over some mail. It soon gives up on a reader that is down, so that the pass stays quick."""

    def __init__(self, venture: Venture) -> None:
        self._venture, self._failures = venture, {True: 0, False: 0}

    def has_room(self, source: Source) -> bool:
        if self._failures[source.known] >= _MOST_FAILURES:
            return False
        if not source.known and reader.share_left(self._venture) <= _KEPT_FOR_THE_KNOWN:
            self._failures[False] = _MOST_FAILURES
            return False
        return used(self._venture, f"read {source.key}") < MOST_READ_A_DAY

    def sort(self, letter: Letter, quoted: Quoted | None) -> classifier.Sorting:
        thread = quoted.thread if quoted else None
        source = source_of(self._venture, letter.sender, thread, suspect=letter.forged)

        def ask(venture: Venture, question: Question, text: str) -> Reading | None:
            if (reading := reader.known(venture, question, text)) or not self.has_room(source):
                return reading
            if (reading := reader.ask(venture, question, text, about=letter.sender)).id is None:
                self._failures[source.known] += 1
            else:
                use(venture, f"read {source.key}")
            return reading

        return classifier.sort(self._venture, letter, quoted, ask)
