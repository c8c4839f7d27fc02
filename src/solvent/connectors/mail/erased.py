"""Mail that was waiting in the inbox when its sender was erased, which must not bring them back."""

from datetime import datetime

from solvent.connectors.mail import addresses, classifier, threads
from solvent.connectors.mail.parser import Letter
from solvent.gate import alerts
from solvent.store.log import ERASED
from solvent.store.venture import Venture


def _key(address: str) -> str:
    return f"mail_erased:{addresses.mailbox(address)}"


def note(venture: Venture, address: str) -> None:
    """For an erasure that could not read the inbox first. Only a hash of the address is kept."""
    venture.store.put(_key(address), (venture.now(), []))


def turns_away(venture: Venture, letter: Letter, arrived_at: datetime) -> bool:
    """An opt-out in it still holds. The owner is told, since the server's clock may have misplaced a new mail."""
    store, quoted = venture.store, threads.quoted(venture, letter.quotes)
    kind = classifier.kind_of(letter, quoted.args.get("subject", "") if quoted else "")
    if kind == "bounce" and quoted and quoted.recipient == ERASED:
        return True
    erased_at, digests = store.get(_key(letter.sender), (None, []))
    if erased_at is None or arrived_at > datetime.fromisoformat(erased_at):
        return False
    if letter.digest not in digests and not store.one("SELECT id FROM mail_received WHERE digest = ?", letter.digest):
        with store.write():
            store.put(_key(letter.sender), (erased_at, [*digests, letter.digest]))
            if kind == "opt-out":
                sql = "INSERT INTO mail_marks VALUES (?, 'opt-out', ?, ?) ON CONFLICT (mailbox, mark) DO NOTHING"
                store.run(sql, addresses.mailbox(letter.sender), ERASED, venture.now())
                venture.log.append("mail.marked", {"mark": kind, "intervention": False}, body=ERASED)
            elif kind == "person":
                text = f"A mail of {venture.local(arrived_at)} is from a person whom you then erased."
                alerts.send(venture, "mail", f"{text} It was not taken in, and is still in your mailbox.")
    return True
