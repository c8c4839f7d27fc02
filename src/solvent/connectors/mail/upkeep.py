"""What mail does on erase, restore and rollback."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from solvent.connectors.mail import (
    announcements,
    contacts,
    drafts,
    erased,
    messages,
    plain_text,
    quotations,
    recovery,
    wishes,
)
from solvent.connectors.mail.events import MailReceived
from solvent.connectors.mail.mail_folder import FOLDER, LOCK
from solvent.connectors.mail.settings import MailSettings
from solvent.core import locks
from solvent.core.errors import SolventError
from solvent.core.events import SOLVENT, Event
from solvent.core.text import count
from solvent.gate import action_records, requests
from solvent.gate.events import ActionStarted, AlertSent, NewsPosted, RequestEdited, RequestOpened
from solvent.incoming import folders
from solvent.screening import readings
from solvent.store.log import ERASED
from solvent.store.upkeep import KeptOnRollback, OnClockSetBack, OnErase, OnRestore, Subject, Writing
from solvent.store.venture import Venture

_UNREAD = "The inbox could not be read. Their mail that is in it now will not be taken in, though an opt-out will hold."
_PERSONAL = ("to", "subject", "body")
_TO = re.compile(r'"to\\*": *\\*"[^"\\]')
_REPLY_TO = re.compile(r'"reply_to\\*":[^,}0-9]{0,20}([0-9]{1,18})')


class Erase(OnErase):
    locks = (LOCK,)
    quotations = (
        # A mail as agents are shown it. If it was cut short, to the end of the line.
        re.compile(r"<untrusted>\s+From: (.{0,400}?)\s+Subject:(?:(?:(?!<untrusted>)[\s\S])*?</untrusted>|.*)"),
        # The start of a mail's card, in the news of its request.
        re.compile(r"(?<=\(mail\.send, )To: (\S+).{0,300}?(?=\)(?: [a-z]|:))"),
        # What `recall` and `contacts` gave.
        re.compile(r"(?m)^(?:Mail [0-9]+ from|To) (\S+), [0-9]{4}-.*"),
        re.compile(r"(?m)^- (\S+@\S+): .*(?:sent|they wrote) [0-9]{4}-.*"),
        re.compile(r"<untrusted>\s+Contact: (\S+):(?:(?:(?!<untrusted>)[\s\S])*?</untrusted>|.*)"),
    )

    def own_addresses(self, venture: Venture) -> list[str]:
        return [settings.address] if (settings := venture.settings.find(MailSettings)) else []

    def addresses(self, venture: Venture) -> dict[object, str]:
        return messages.addresses(venture) | {(it.mailbox, it.mark): it.address for it in contacts.markings(venture)}

    def writings(self, venture: Venture, is_wanted: Callable[[str], bool]) -> Iterator[Writing]:
        first: dict[int, int] = {}
        for event in venture.log.scan(kinds=[MailReceived]):
            first.setdefault(MailReceived.of(event).mail, event.seq)
        for number, reading, sender, subject, written in messages.texts(venture):
            if is_wanted(sender):
                # Their words first entered the log when the reader read them, or when the mail was first sorted.
                kept = readings.get(venture, reading) if reading else None
                seq = min(first[number], kept.seq) if kept else first[number]
                mail = plain_text.read(written)
                yield Writing(seq, sender, mail.sender_name, subject, quotations.own_words(mail.text))

    def catch_up(self, venture: Venture) -> bool:
        from solvent.connectors.mail import intake

        if not _has_inbox(venture):
            return venture.launched_at is None
        try:
            intake.catch_up(venture)
        except SolventError:
            return False
        return True

    def keep_out(self, venture: Venture, address: str) -> list[str]:
        erased.note(venture, address)
        return [_UNREAD] if _has_inbox(venture) else []

    def events(self, venture: Venture, person: Subject) -> Iterator[Event]:
        """Their mail and the news of it, and mail to them with its cards."""
        log, mails = venture.log, _received(venture, person)
        numbers = {mail.id for mail in mails}
        news = tuple(f"Mail {mail.id} (" for mail in mails)
        sent, asked = ({it.id for it in found} for found in (_sent(venture, person), _asked(venture, person)))
        for event in log.scan(kinds=[MailReceived, ActionStarted, RequestOpened, RequestEdited, AlertSent, NewsPosted]):
            match event.payload:
                case MailReceived(mail=number) if number in numbers:
                    yield event
                case ActionStarted(id=action) if action in sent:
                    yield event
                case RequestOpened(request=request) | RequestEdited(request=request) if request in asked:
                    yield event
                case AlertSent() as alert if asked.intersection(alert.requests):
                    yield event
                case NewsPosted() | AlertSent() if event.actor == SOLVENT and log.body(event.body).startswith(news):
                    yield event

    def bodies(self, venture: Venture, person: Subject) -> Iterator[str]:
        """Mail to them as the reader was shown it, and calls that answered theirs by its number alone."""
        mails: list[drafts.Stored] = [*_sent(venture, person), *_asked(venture, person)]
        for draft in map(drafts.draft, mails):
            shown = f"{draft.subject}\n\n{draft.body}"
            yield from venture.store.column(str, "SELECT hash FROM bodies WHERE content = ?", shown)
        answered = {drafts.envelope(it).answers for it in mails}
        sql = "SELECT hash, content FROM bodies WHERE content LIKE ?"
        for digest, text in venture.store.pairs(str, str, sql, "%reply_to%").items() if any(answered) else ():
            if not _TO.search(text) and answered.intersection(map(int, _REPLY_TO.findall(text))):
                yield digest

    def folders(self, venture: Venture, person: Subject) -> list[str]:
        return [f"{FOLDER}/{mail.id}" for mail in _received(venture, person)]

    def was_received(self, path: str) -> bool:
        return folders.is_attachment(FOLDER, path)

    def frozen_files(self, venture: Venture, person: Subject) -> Iterator[str]:
        sent, asked = _sent(venture, person), _asked(venture, person)
        envelopes = [*map(drafts.envelope, sent), *map(drafts.envelope, asked)]
        for digest in {file["hash"] for envelope in envelopes for file in envelope.files.values()}:
            other_actions = set(action_records.frozen_mentions(venture, digest)) - {it.id for it in sent}
            other_requests = set(requests.frozen_mentions(venture, digest)) - {it.id for it in asked}
            if not other_actions and not other_requests:
                yield digest

    def personal_fields(self, arguments: Mapping[str, object], person: Subject) -> Collection[str]:
        to = arguments.get("to")
        return _PERSONAL if isinstance(to, str) and person.has_address(to) else ()

    def erase(self, venture: Venture, person: Subject) -> None:
        blank, emptied = dict.fromkeys(_PERSONAL, ERASED), {"to": ERASED, "files": {}}
        for record in _sent(venture, person):
            action_records.change(venture, record.id, args=blank, frozen=record.frozen | emptied, result=ERASED)
        for ask in _asked(venture, person):
            requests.change(venture, ask.id, args=blank, frozen=ask.frozen | emptied, result=ERASED, card=ERASED)
        for sent in (mail for address in person.spellings for mail in messages.sent_to(venture, address)):
            messages.blank(venture, sent)
        for received in _received(venture, person):
            wishes.forget(venture, received)
            messages.blank(venture, received)
        announcements.update_notice(venture)


def _has_inbox(venture: Venture) -> bool:
    return bool((settings := venture.settings.find(MailSettings)) and settings.imap)


def _received(venture: Venture, person: Subject) -> list[messages.Received]:
    """Their mail, and the bounces of mail to them, which enclose it."""
    threads = {mail.thread for address in person.spellings for mail in messages.sent_to(venture, address)}
    bounces = (mail for thread in threads for mail in messages.bounces(venture, thread))
    theirs = [mail for address in person.spellings for mail in messages.received_from(venture, address)]
    for address in person.spellings:  # what they wrote through a form, which would bring them back once it is read
        held = (it for it in wishes.mails_for(venture, address) if it.kind == "withheld" and it.thread is None)
        theirs += [mail for mail in held if mail not in theirs]
    return theirs + [mail for mail in bounces if person.has_address(messages.text_of(venture, mail))]


def _sent(venture: Venture, person: Subject) -> list[action_records.ActionRecord]:
    return [it for it in action_records.find(venture, drafts.SEND) if person.has_address(drafts.envelope(it).to)]


def _asked(venture: Venture, person: Subject) -> list[requests.Request]:
    asked = (request for request in requests.after(venture, 0) if request.action == drafts.SEND)
    return [it for it in asked if person.has_address(drafts.envelope(it).to)]


class Restore(OnRestore):
    def learn(self, venture: Venture, original: Venture, since: int) -> None:
        recovery.copy_from(venture, original, since)

    def reconciled(self, venture: Venture) -> Iterator[str]:
        if closed := recovery.close_delivered(venture):
            yield f"Closed {count(closed, 'order')} that had been delivered after the backup."


@contextmanager
def _received_files(venture: Venture) -> Iterator[Callable[[str], bool]]:
    with locks.waiting_for(venture.folder.lock(LOCK)):
        yield folders.received(FOLDER, messages.paths(venture))


FEATURE = [
    Erase(),
    Restore(),
    KeptOnRollback(_received_files),
    OnClockSetBack(past={"mail_sent": ["at"], "mail_received": ["at"]}),
]
