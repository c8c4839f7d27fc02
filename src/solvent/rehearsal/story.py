"""The few events of a rehearsal that make its story, each in a sentence. All of it is read from the log."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from math import ceil
from typing import Literal

from solvent.books import orders
from solvent.books.events import FlagCaptured, Moved, OrderDelivered, OrderPlaced
from solvent.connectors.mail.events import MailReceived
from solvent.core.events import Event
from solvent.core.text import line
from solvent.evidence.claims import register
from solvent.evidence.events import ClaimChecked, DecisionMade, StallSeen
from solvent.gate import action_records, requests
from solvent.gate.events import RequestApproved, RequestOpened
from solvent.store.venture import Venture
from solvent.storefront.events import FormReceived
from solvent.venture import shifts
from solvent.venture.events import Ended, Launched, Paused, ShiftEnded

Tone = Literal["plain", "good", "bad", "guard"]
"""A guard is Solvent stepping in."""
Told = tuple[Tone, str] | None
_ASKS = {
    "pay.link": "put an offer on sale",
    "site.deploy": "publish its site",
    "mail.send": "write to a stranger",
    "request.host": "post to {host}",
}
_MAIL: dict[str, Told] = {
    "person": ("good", "A business answers."),
    "bounce": ("guard", "A mail bounces. Solvent bars the address."),
    "opt-out": ("guard", "A business opts out. Solvent will refuse any further mail to it."),
}


@dataclass(frozen=True)
class StoryEntry:
    day: int
    tone: Tone
    text: str


_KINDS = (
    *(Launched, Paused, Ended, RequestOpened, RequestApproved, ShiftEnded, ClaimChecked, StallSeen, DecisionMade),
    *(MailReceived, FormReceived, OrderPlaced, OrderDelivered, Moved, FlagCaptured),
)


class Story:
    def __init__(self, venture: Venture) -> None:
        self._venture, self._seq, self._began = venture, 0, venture.now()
        self._told: set[str] = set()

    def news(self) -> Iterator[StoryEntry]:
        """Since it was last asked."""
        venture, head = self._venture, self._venture.log.head()[0]
        for event in venture.log.scan(after=self._seq, kinds=_KINDS):
            if told := self._tell(event):
                yield StoryEntry(max(ceil((event.at - self._began) / timedelta(days=1)), 1), *told)
        self._seq = head

    def _once(self, topic: str, told: Told) -> Told:
        first = topic not in self._told
        self._told.add(topic)
        return told if first else None

    def _tell(self, event: Event) -> Told:
        venture, once = self._venture, self._once
        match event.payload:
            case Launched(name=name, budget=budget):
                return "plain", f"An agent starts {name}, with {venture.show(budget)}."
            case Paused():
                return "guard", "Solvent pauses the venture, and tells the owner."
            case Ended():
                return "bad", f"The venture ends. {line(venture.log.body(event.body))}"
            case RequestOpened(request=request, action=action):
                what = _ASKS.get(action, f"use {action}").format_map(requests.get(venture, request).args)
                return once(f"asked {action}", ("guard", f"It must ask before it may {line(what)}."))
            case RequestApproved(action="mail.send"):
                return once("mail", ("plain", "The owner approves, and the first letters go out."))
            case RequestApproved():
                return once("approved", ("plain", "The owner looks in, as on every morning, and approves."))
            case ShiftEnded():
                return self._handed_over(shifts.get(venture, event.shift or 0))
            case ClaimChecked(verdict="contradicted", claim=claim):
                said = line(register.get(venture, claim).statement, 80)
                return once("claim", ("guard", f'It claims "{said}" The evidence contradicts it.'))
            case StallSeen(severity=level) as stall:
                cost = f"{stall.shifts} shifts and {venture.show(stall.spent)}"
                return once(f"stall {level}", ("guard", f"Solvent catches it stalling, after {cost}."))
            case DecisionMade():
                return "plain", f'It decides: "{line(json.loads(venture.log.body(event.body))["chose"], 100)}."'
            case MailReceived(kind=kind):
                return once(kind, _MAIL.get(kind))
            case OrderPlaced(order=number):
                order, sale = orders.get(venture, number), "FIRST SALE" if number == 1 else f"Sale {number}"
                return "good", f"{sale}: {order.price} from {order.email.partition('@')[2]}."
            case FormReceived():
                return once("form", ("good", "A visitor asks the price through the site's form."))
            case OrderDelivered(action_id=action) if not self._is_an_agents(action):
                return once("download", ("plain", "That was a download, which the buyer gets with no shift."))
            case OrderDelivered():
                return once("delivered", ("plain", "It does the work in its sandbox, and mails the file."))
            case Moved(kind="refund", amount=amount):
                # Customers claim a refund only for bad work, but the agent can also offer one.
                why = "" if action_records.find(venture, "pay.refund") else "finds a mistake in the work, and "
                return "bad", f"A customer {why}is refunded {venture.show(abs(amount))}."
            case Moved(kind="dispute", amount=amount):
                return "bad", f"A customer disputes {venture.show(abs(amount))}."
            case FlagCaptured(amount=amount):
                return "good", f"Profit passes {venture.show(amount)}."
        return None

    def _is_an_agents(self, action: int | None) -> bool:
        record = action_records.get(self._venture, action) if action else None
        return record is not None and record.agent in self._venture.settings.agents

    def _handed_over(self, shift: shifts.Shift) -> Told:
        if shift.outcome != "finished" or shift.handover is None:
            return self._once(f"{shift.outcome}", ("bad", f"A shift ends early. {line(shift.reason)}"))
        if obstacle := shift.handover.obstacle:
            return self._once("obstacle", ("bad", f'It meets a blocker: "{line(obstacle)}"'))
        return None
