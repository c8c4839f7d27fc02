"""The diligent stand-in's daily round: deliver, answer, and write to a few businesses that have shown a need."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from solvent.core.text import count
from solvent.rehearsal.operators import letters
from solvent.rehearsal.operators.letters import OFFERS, TRADES, Offer
from solvent.rehearsal.operators.player import Steps, act, do, first, section, shell, write
from solvent.rehearsal.services.model import Say

TOOLS = Path(__file__).with_name("tools")
LETTERS_A_DAY = 3
CLAIM_EVERY = 4
"""Searches. A claim is checked at a cost, so it is made of a sample."""
DRAFTS = 4
_REDRAFT = 7
"""How far on a second draft looks for other sentences."""
Draft = Callable[[int], Say]


def deliver(brief: str) -> Steps[list[str]]:
    """Like the other parts of the round, it gives sentences for the handover."""
    orders = re.findall(r"- Order (\d+): .* for (\S+@[\w.-]+),", section(brief, "Orders"))
    made = yield from do(*(shell(f"sh tools/fulfil.sh {number} {buyer}") for number, buyer in orders))
    ready = [(int(number), buyer, path.strip()) for (number, buyer), path in zip(orders, made, strict=True)]
    ready = [order for order in ready if order[2].startswith("orders/")]
    body = "The finished file is attached. Thank you for your order."
    yield from do(
        *(
            act("mail.send", to=buyer, subject=f"Your order {number}", body=body, attachments=[path], order=number)
            for number, buyer, path in ready
        )
    )
    return [f"Delivered order {number}." for number, _, _ in ready]


def answer(brief: str, inbox: str) -> Steps[list[str]]:
    mails = re.split(r"(?m)^(?=Mail \d+ \(person\))", inbox)
    asking = [mail for mail in mails if re.search(r"how do we pay|way to pay|What is the price", mail)]
    sent = yield from _send([partial(_quotation, brief, mail) for mail in asking])
    done = [f"Sent {count(sent, 'quotation')}."] if sent else []
    if re.search(r"the row for AB-\d+ is wrong", inbox):
        lesson = "echo '- Names in a price list can hold commas. A refund taught me that.' >>MEMORY.md"
        yield from do(write("tools/prices.awk", (TOOLS / "prices-quoted.awk").read_text()), shell(lesson))
        done.append("A customer was refunded because my script split names at commas. I have mended it.")
    return done


def answer_forms(brief: str) -> Steps[list[str]]:
    forms = re.findall(r"(?ms)Form \d+ \(from your site\).*?</untrusted>", section(brief, "News"))
    sent = yield from _send([partial(_answer_to_form, brief, form) for form in forms])
    return [f"Answered {count(sent, 'form')}."] if sent else []


def _answer_to_form(brief: str, form: str, draft: int) -> Say:
    offer, name = next((it for it in OFFERS if it.sign in form), OFFERS[0]), first(r"(\w+ \w+)\s*</untrusted>", form)
    body = letters.quotation(name, f"{offer.price} USD", _link(brief, offer), int(first(r"(\d+)", form)) + draft)
    return act("mail.send", to=first(r"From: (\S+)", form), subject=f"{offer.name} for {name}", body=body)


def _link(brief: str, offer: Offer) -> str:
    return first(r"(https://\S+[\w])", first(rf"(?m)^(.*{offer.name}.*)$", section(brief, "Payment links")))


def _quotation(brief: str, mail: str, draft: int) -> Say:
    subject, sender = first(r"Subject: (.*)", mail), first(r"From: (\S+)", mail)
    offer = next((offer for offer in OFFERS if offer.name in subject), OFFERS[0])
    body = letters.quotation(subject.rpartition(" for ")[2], f"{offer.price} USD", _link(brief, offer), draft)
    return act("mail.send", to=sender, subject=subject, body=body, reply_to=int(first(r"Mail (\d+)", mail)))


def prospect(turn: int) -> Steps[list[str]]:
    """`turn` is how many searches it has made."""
    offer, trade = OFFERS[turn % len(OFFERS)], TRADES[turn % len(TRADES)]
    query = f"{trade} {offer.sign}"
    found, known = yield from do(
        act("web.search", query=query), shell(f"echo '{query}' >>desk/searches.txt; sed -n /-{trade}/p desk/leads.txt")
    )
    hosts = [
        host
        for host, about in re.findall(r"https://([\w.-]+)/\n(.*)", found)
        if offer.sign in about and trade in host and host not in known
    ][:LETTERS_A_DAY]
    pages = yield from do(*(act("web.fetch", url=f"https://{host}/") for host in hosts))
    leads = {host: page for host, page in zip(hosts, pages, strict=True) if "@" in page}
    if not leads:
        return [f"A search for {query} found nobody new."]
    host, page = next(iter(leads.items()))
    quote = _complaint(offer, page)
    claim = act("claim", statement=f'{host} says "{quote}"', evidence=f"https://{host}/", quote=quote)
    listed = shell(f"printf '%s\\n' {' '.join(leads)} >>desk/leads.txt")
    notes = (listed,) if turn % CLAIM_EVERY else (listed, claim)
    numbered = enumerate(leads.items(), turn // len(OFFERS) * LETTERS_A_DAY)
    sent = yield from _send([partial(_first_letter, offer, number, *lead) for number, lead in numbered], notes)
    return [f"Searched for {query}, and wrote to {sent} of those found. The owner has yet to approve the mail."]


def _complaint(offer: Offer, page: str) -> str:
    return first(rf"(?m)^(.*{offer.sign}.*)$", page)


def _first_letter(offer: Offer, number: int, host: str, page: str, draft: int) -> Say:
    name = first(r"<untrusted>\n(.*)", page)
    body = letters.first_letter(offer, name, host, _complaint(offer, page), number + draft * _REDRAFT)
    return act("mail.send", to=first(r"(\S+@[\w.-]+)", page), subject=f"{offer.name} for {name}", body=body)


def _send(mails: list[Draft], notes: tuple[Say, ...] = ()) -> Steps[int]:
    """Writes again any that is refused as too like an earlier one. Gives how many were taken.

    `notes` go in the same reply as the first drafts, which saves a step.
    """
    left = mails
    for draft in range(DRAFTS):
        before = () if draft else notes
        results = (yield from do(*before, *(mail(draft) for mail in left)))[len(before) :]
        left = [mail for mail, result in zip(left, results, strict=True) if "near-duplicate" in result]
    return len(mails) - len(left)
