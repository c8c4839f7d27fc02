"""The few events of a rehearsal that make its story, each in a sentence. All of it is read from the log."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from math import ceil
from typing import Literal

from solvent.books import orders
from solvent.core import money
from solvent.core.events import Event
from solvent.core.text import line
from solvent.evidence.claims import register
from solvent.gate import requests
from solvent.store.venture import Venture
from solvent.venture import shifts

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
class Line:
    day: int
    tone: Tone
    text: str


class Story:
    def __init__(self, venture: Venture) -> None:
        self._venture, self._seq, self._began = venture, 0, venture.now()
        self._told: set[str] = set()
        self._tellers: dict[str, Callable[[Event], Told]] = {
            "venture.launched": self._launched,
            "request.opened": self._asked,
            "request.approved": self._approved,
            "shift.ended": self._handed_over,
            "claim.checked": self._checked,
            "stall.seen": self._stalled,
            "decision.made": self._decided,
            "mail.received": self._heard,
            "order.placed": self._sold,
            "order.delivered": self._delivered,
            "books.moved": self._reversed,
            "books.flag": lambda event: ("good", f"Profit passes {self._amount(event, 'amount')}."),
            "venture.paused": lambda _: ("guard", "Solvent pauses the venture, and tells the owner."),
            "venture.ended": lambda event: ("bad", f"The venture ends. {line(venture.log.body(event.body))}"),
        }

    def news(self) -> Iterator[Line]:
        """Since it was last asked."""
        venture, head = self._venture, self._venture.log.head()[0]
        for event in venture.log.scan(after=self._seq, kinds=tuple(self._tellers)):
            if told := self._tellers[event.kind](event):
                yield Line(max(ceil((event.at - self._began) / timedelta(days=1)), 1), *told)
        self._seq = head

    def _once(self, topic: str, told: Told) -> Told:
        first = topic not in self._told
        self._told.add(topic)
        return told if first else None

    def _amount(self, event: Event, name: str) -> str:
        return self._venture.show(money.micros(abs(Decimal(event.data[name]))))

    def _launched(self, event: Event) -> Told:
        return "plain", f"An agent starts {event.data['name']}, with {self._amount(event, 'budget')}."

    def _asked(self, event: Event) -> Told:
        request = requests.get(self._venture, event.data["request"])
        what = _ASKS.get(request.action, f"use {request.action}").format_map(request.args)
        return self._once(f"asked {request.action}", ("guard", f"It must ask before it may {line(what)}."))

    def _approved(self, event: Event) -> Told:
        if event.data["action"] == "mail.send":
            return self._once("mail", ("plain", "The owner approves, and the first letters go out."))
        return self._once("approved", ("plain", "The owner looks in, as on every morning, and approves."))

    def _handed_over(self, event: Event) -> Told:
        shift = shifts.get(self._venture, event.shift or 0)
        if shift.outcome != "finished" or shift.handover is None:
            return self._once(f"{shift.outcome}", ("bad", f"A shift ends early. {line(shift.reason)}"))
        if obstacle := shift.handover.obstacle:
            return self._once("obstacle", ("bad", f'It meets a blocker: "{line(obstacle)}"'))
        return None

    def _checked(self, event: Event) -> Told:
        if event.data["verdict"] != "contradicted":
            return None
        claim = line(register.get(self._venture, event.data["claim"]).statement, 80)
        return self._once("claim", ("guard", f'It claims "{claim}" The evidence contradicts it.'))

    def _stalled(self, event: Event) -> Told:
        cost = f"{event.data['shifts']} shifts and {self._amount(event, 'spent')}"
        told: Told = "guard", f"Solvent catches it stalling, after {cost}."
        return self._once(f"stall {event.data['level']}", told)

    def _decided(self, event: Event) -> Told:
        return "plain", f'It decides: "{line(json.loads(self._venture.log.body(event.body))["chose"], 100)}."'

    def _heard(self, event: Event) -> Told:
        return self._once(event.data["kind"], _MAIL.get(event.data["kind"]))

    def _sold(self, event: Event) -> Told:
        order = orders.get(self._venture, event.data["order"])
        sale = "FIRST SALE" if order.id == 1 else f"Sale {order.id}"
        return "good", f"{sale}: {order.price} from {order.email.partition('@')[2]}."

    def _delivered(self, _: Event) -> Told:
        return self._once("delivered", ("plain", "It does the work in its sandbox, and mails the file."))

    def _reversed(self, event: Event) -> Told:
        if event.data["kind"] == "refund":
            # Customers claim a refund only for bad work, but the agent can also offer one.
            offered = self._venture.store.one("SELECT id FROM actions WHERE name = 'pay.refund'")
            why = "" if offered else "finds a mistake in the work, and "
            return "bad", f"A customer {why}is refunded {self._amount(event, 'amount')}."
        if event.data["kind"] == "dispute":
            return "bad", f"A customer disputes {self._amount(event, 'amount')}."
        return None
