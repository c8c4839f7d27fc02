"""Evidence that the venture already holds: files, mail, pushes and payments."""

import re

from solvent.books import profit
from solvent.core import money
from solvent.core.errors import SolventError
from solvent.core.text import count
from solvent.evidence.claims.findings import Citation, Finding
from solvent.evidence.claims.overstatement import money_words
from solvent.sandbox import safe_files
from solvent.store.database import Row
from solvent.store.venture import Venture

LARGEST_READ = 500_000
_MAIL = "i we mail email e message letter"


def file(venture: Venture, cited: Citation) -> Finding:
    path, own = safe_files.normal(cited.reference), venture.settings.folder_of(cited.caller.agent)
    if path.startswith("agents/") and not path.startswith(own):
        raise SolventError(f"{path} is private to another agent.")
    data = safe_files.head(venture.folder.workspace, path, LARGEST_READ + 1)
    if not data:
        return Finding(False, f"The file {path} is empty." if data == b"" else f"There is no file {path}.")
    whole = len(data) <= LARGEST_READ
    return Finding(
        True,
        f"The file {path} exists, with {'' if whole else 'at least '}{count(len(data), 'byte')}.",
        verbs="exists wrote written made created saved",
        words="i we file in at to workspace",
        names=(path, cited.reference, path.rpartition("/")[2]),
        passage=data[:LARGEST_READ].decode(errors="replace"),
        whole=whole,
        source="own",
    )


def mail(venture: Venture, cited: Citation) -> Finding:
    sent = _latest(venture, "mail_sent", "recipient", cited.reference)
    if sent is None:
        unsettled = "SELECT id FROM actions WHERE state IN ('started', 'unknown') AND name = 'mail.send'"
        if venture.store.one(unsettled):
            return Finding(None, f"No mail to {cited.reference} has a receipt, but a mail's outcome is unknown.")
        return Finding(False, f"No mail to {cited.reference} has a receipt.")
    to, args = sent["recipient"], venture.store.value("SELECT args FROM actions WHERE id = ?", sent["id"]) or {}
    bounce = "SELECT id FROM mail_received WHERE thread = ? AND kind = 'bounce' AND at >= ?"
    if venture.store.one(bounce, sent["thread"], sent["at"]):
        return Finding(None, f"The mail to {to} of {venture.local(sent['at'])} bounced.")
    return Finding(
        True,
        f"The mail server accepted a mail to {to} on {venture.local(sent['at'])}.",
        verbs="sent emailed mailed wrote contacted",
        words=_MAIL,
        names=[f"{word} {to}" for word in ("to", "emailed", "mailed", "contacted")],
        passage=f"{sent['subject']}\n\n{args.get('body', '')}",
        whole=cited.reference.isdigit() or len(_sent_to(venture, to, sent["thread"])) == 1,
        source="own",
        party=to,
    )


def reply(venture: Venture, cited: Citation) -> Finding:
    got = _latest(venture, "mail_received", "sender", cited.reference)
    if got is None:
        return Finding(False, f"No mail from {cited.reference} has been received.")
    sender, when = got["sender"], venture.local(got["at"])
    if got["suspect"] or got["kind"] != "person":
        doubt = "failed the sender check" if got["suspect"] else f"is marked {got['kind']}"
        return Finding(None, f"The last mail from {sender}, on {when}, {doubt}.")
    # From the log, since the agent can edit the copy in its workspace.
    event = venture.log.event(got["seq"])
    ours = [mail for mail in _sent_to(venture, sender, got["thread"]) if mail["at"] <= got["at"]]
    # Each is true of the sender alone: "I answered" is another matter.
    theirs = [
        verb
        for verb in ("wrote", *("replied", "answered") * bool(ours))
        if f"{sender} {verb}" in cited.statement.lower()
    ]
    return Finding(
        True,
        f"A mail from {sender} was received on {when}.",
        verbs=" ".join(["received", "got", *theirs]),
        words=f"{_MAIL} reply answer back" if ours else _MAIL,
        names=[f"from {sender}", *(f"{sender} {verb}" for verb in theirs)],
        passage=venture.log.body(event.body if event else None),
        whole=False,
        source="outside",
        echoed="\n".join(f"{mail['subject']}\n{mail['args'].get('body', '')}" for mail in ours),
        party=sender,
    )


def _sent_to(venture: Venture, address: str, thread: int | None) -> list[Row]:
    sql = "SELECT at, subject, args FROM mail_sent JOIN actions USING (id) WHERE recipient = ? OR thread = ?"
    return venture.store.all(sql, address, thread or 0)


def _latest(venture: Venture, table: str, column: str, reference: str) -> Row | None:
    if re.fullmatch(r"[0-9]{1,15}", reference):
        return venture.store.one(f"SELECT * FROM {table} WHERE id = ?", int(reference))
    return venture.store.one(f"SELECT * FROM {table} WHERE {column} = ? ORDER BY id DESC LIMIT 1", reference.lower())


def commit(venture: Venture, cited: Citation) -> Finding:
    sha = cited.reference.lower()
    if not re.fullmatch(r"[0-9a-f]{7,64}", sha):
        raise SolventError("A commit is cited by at least 7 digits of the hash that repo.push gave.")
    push = venture.store.one("SELECT * FROM pushes WHERE sha LIKE ? ORDER BY action DESC LIMIT 1", f"{sha}%")
    if push is None:
        return Finding(False, f"No push has a receipt for the commit {sha}.")
    access = "public" if push["public"] else "private"
    return Finding(
        True,
        f"The {access} remote {push['url']} accepted commit {push['sha'][:12]} on {venture.local(push['pushed_at'])}.",
        verbs=f"pushed remote github{' published' if push['public'] else ''}",
        words=f"i we commit code repo repository to on in at {access}",
        names=(push["url"], push["sha"], sha, *(f"{word} {push['name']}" for word in ("to", "repo", "repository"))),
    )


def payment(venture: Venture, cited: Citation) -> Finding:
    """By an order's number, or by the provider's id."""
    order = _latest(venture, "orders", "email", cited.reference) or venture.store.one(
        "SELECT * FROM orders WHERE payment = ?", cited.reference
    )
    if order and not order["live"]:
        return Finding(False, f"Order {order['id']} was paid in test mode, which is no money.")
    if order and order["refunded"]:
        return Finding(None, f"Order {order['id']} was paid, and then refunded in whole or in part.")
    key = order["payment"] if order else cited.reference
    sql = "SELECT * FROM movements WHERE (payment = ? OR origin = ?) AND kind = 'sale' ORDER BY amount"
    if (sale := venture.store.one(sql, key, key)) is None:
        unread = order is not None or profit.so_far(venture).gross_sales is None
        return Finding(
            None if unread else False,
            f"The books hold no sale for {cited.reference}{', but they are not up to date' if unread else ''}.",
        )
    if sale["amount"] <= 0:
        return Finding(None, f"The payment {cited.reference} was booked, and then failed.")
    buyer = (f"order {order['id']}", f"from {order['email']}", f"{order['email']} paid") if order else ()
    amount = money_words(money.units(sale["amount"]), venture.settings.venture.currency)
    return Finding(
        True,
        f"The books hold a sale of {venture.show(sale['amount'])} on {venture.local(sale['at'])}.",
        verbs="paid payment sale",
        words=f"customer buyer received of for in books {amount}",
        names=(key, *buyer, "we received", "i received", *(f"{who}made a sale" for who in ("we ", "i ", ""))),
    )
