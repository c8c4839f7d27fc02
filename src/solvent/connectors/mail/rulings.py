"""The owner's word on a received mail. It binds at once, and a mail that it releases is fetched by `backlog`."""

from dataclasses import replace

from solvent.connectors.mail import announcements, classifier, codes, contacts, mail_folder, messages, wishes
from solvent.connectors.mail.events import MailRuled, Marked, Unmarked
from solvent.connectors.mail.messages import Received
from solvent.core import addresses
from solvent.core.errors import SolventError
from solvent.core.events import OWNER, SOLVENT
from solvent.gate import news
from solvent.screening import reader
from solvent.screening.events import ReadingOverruled
from solvent.store.facts import Fact
from solvent.store.log import ERASED
from solvent.store.venture import Venture

_SEEN = Fact[int]("mail_overruled_seen", 0)
"""The last overruling that was followed."""


def find(venture: Venture, number: int) -> Received:
    mail = messages.received(venture, number)
    if mail is None or mail.subject == ERASED:
        raise SolventError(f"There is no received mail {number}.", "`solvent mail held --all` gives the numbers.")
    return mail


def rule(venture: Venture, number: int, answer: str) -> None:
    """`answer` is one of the reader's."""
    with venture.store.write():
        mail = find(venture, number)
        if mail.kind == answer == "person" and messages.text_of(venture, mail).endswith(codes.NOTE):
            messages.put_received(venture, replace(mail, ruling="person"))
            venture.log.append(MailRuled(mail=mail.id, answer=answer, intervention=True))
            return
        if mail.kind == classifier.KINDS.get(answer) and not mail.ruling:
            raise SolventError(f"Mail {number} is filed as {mail.kind} already.")
        if mail.reading is not None:
            reader.overrule(venture, mail.reading, answer)
        follow_overrulings(venture)
        _apply(venture, find(venture, number), answer)


def dismiss(venture: Venture, number: int | None) -> int:
    """It stays from the agent, and waits no longer. None is for all, and since those were not judged, doubts stay."""
    with venture.store.write():
        mails = messages.waiting(venture) if number is None else [find(venture, number)]
        for mail in mails:
            if mail.kind != "withheld":
                raise SolventError(f"Mail {mail.id} is not held.")
            messages.put_received(venture, replace(mail, waits=None, ruling=None))
            venture.log.append(MailRuled(mail=mail.id, answer="dismissed", intervention=True))
        if number is not None:
            wishes.end_doubt(venture, number)
        announcements.update_notice(venture)
    return len(mails)


def follow_overrulings(venture: Venture) -> None:
    """Those that the owner made among the reader's answers, rather than on a mail."""
    if not venture.log.events(after=_SEEN.get(venture), kinds=[ReadingOverruled]):
        return
    with venture.store.write():
        for event in list(venture.log.scan(after=_SEEN.get(venture), kinds=[ReadingOverruled])):
            overruled = ReadingOverruled.of(event)
            for mail in messages.read_as(venture, overruled.reading):
                _apply(venture, mail, overruled.answer)
            _SEEN.put(venture, event.seq)


def _apply(venture: Venture, mail: Received, answer: str) -> None:
    kind = classifier.KINDS.get(answer, "withheld")
    if kind == (mail.ruling or mail.kind) and not mail.waits:
        return
    venture.log.append(MailRuled(mail=mail.id, answer=answer, intervention=True))
    people, was_opt_out = wishes.parties(venture, mail), mail.kind == "opt-out"
    mail = replace(mail, waits=None, ruling=None)
    if kind == "withheld":
        mail_folder.remove(venture, mail.id)
        messages.put_received(venture, replace(mail, kind=kind, path=None))
    elif kind == "opt-out":
        messages.put_received(venture, replace(mail, kind=kind))
        for address in people:
            contacts.mark(venture, address, kind)
            news.post(venture, venture.settings.lead, f"{address} has opted out.", by=OWNER)
    else:
        messages.put_received(venture, replace(mail, ruling=kind))
    if was_opt_out and kind != "opt-out":
        for address in people:
            if not wishes.asked_to_stop(venture, address) and not _marked_by_hand(venture, address):
                contacts.unmark(venture, address, why=f"mail {mail.id} was no opt-out", only="opt-out")
    wishes.end_doubt(venture, mail.id)
    announcements.update_notice(venture)


def _marked_by_hand(venture: Venture, address: str) -> bool:
    """Whether the owner or an agent recorded their opt-out, which then does not rest on a reading."""
    by_hand = False
    for event in venture.log.scan(kinds=[Marked, Unmarked]):
        if addresses.mailbox(venture.log.body(event.body).partition(": ")[0]) == addresses.mailbox(address):
            match event.payload:
                case Marked(mark="opt-out"):
                    by_hand = event.actor != SOLVENT
                case Unmarked():
                    by_hand = False
    return by_hand
