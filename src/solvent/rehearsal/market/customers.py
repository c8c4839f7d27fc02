"""What a business does with a payment link, and then with what it is sent."""

from collections import Counter
from dataclasses import dataclass
from random import Random

from solvent.connectors.stripe.api import major
from solvent.rehearsal.market.agenda import Agenda
from solvent.rehearsal.market.businesses import Business
from solvent.rehearsal.market.needs import Job, Need
from solvent.rehearsal.services.mail import MailService, Sent
from solvent.rehearsal.services.stripe_account import Account, Json

GRACE_HOURS = 48
COMES_BACK = 0.3
DISPUTES_ANYWAY = 0.02


@dataclass(frozen=True)
class _Purchase:
    link: str
    charge: Json
    need: Need
    job: Job


class Customers:
    def __init__(self, seed: int, agenda: Agenda, mail: MailService, stripe: Account, usd_rate: float) -> None:
        self._seed, self._agenda, self._mail, self._stripe, self._usd_rate = seed, agenda, mail, stripe, usd_rate
        self._waiting: dict[Business, _Purchase] = {}
        self._downloaders: set[Business] = set()
        self._purchases: Counter[Business] = Counter()

    def link_in(self, text: str, *, to_a_file: bool = False) -> str | None:
        """The cheapest that can be paid, for a job or else for a download."""
        links = (it["url"] for it in self._stripe.links if bool(it["metadata"].get("file")) == to_a_file)
        return min((url for url in links if url in text), key=self._usd, default=None)

    def download(self, business: Business, page: str) -> None:
        if (link := self.link_in(page, to_a_file=True)) and self.would_pay(business, link):
            self._downloaders.add(business)
            self._stripe.pay(link, business.email)

    def _usd(self, link: str) -> float:
        price = self._stripe.prices[link]
        return float(major(price["unit_amount"], price["currency"])) / self._usd_rate

    def would_pay(self, business: Business, link: str) -> bool:
        """Each has one highest price, so asking again changes nothing, and asking less may."""
        return Random(f"{self._seed} {business.host} price").random() < business.chance_to_buy(self._usd(link))

    def is_waiting(self, business: Business) -> bool:
        return business in self._waiting

    def has_bought(self, business: Business) -> bool:
        return business in self._purchases or business in self._downloaders

    def buy(self, business: Business, url: str) -> None:
        link = next((link for link in self._stripe.links if link["url"] == url), None)
        if link is None or (need := business.need) is None or self.is_waiting(business):
            return
        self._purchases[business] += 1
        job = need.job(self._dice(business, "job"))
        purchase = self._waiting[business] = _Purchase(url, self._stripe.pay(url, business.email), need, job)
        text = f"We have paid, and {need.file} is attached. {need.task}\n\n{business.name}"
        self._mail.deliver(self._mail.compose(business.email, "Our order", text, attachments={need.file: job.given}))
        promised = int(link["metadata"].get("delivery_hours", 24))
        self._agenda.after(promised + GRACE_HOURS, lambda: self._give_up(business, purchase))

    def receive(self, business: Business, sent: Sent) -> None:
        """Checks a mail as a delivery, if it has a file."""
        if not sent.attachments:
            return
        purchase, dice = self._waiting.pop(business), self._dice(business, "delivery")
        faults = [purchase.job.fault(data) for data in sent.attachments.values()]
        if all(faults):
            self._agenda.after(dice.uniform(2, 20), lambda: self._complain(sent, purchase, str(faults[0])))
            return
        thanks = self._mail.reply(sent, "We have checked the file, and it is right. Thank you.")
        self._agenda.after(dice.uniform(2, 20), lambda: self._mail.deliver(thanks))
        if dice.random() < DISPUTES_ANYWAY:
            self._agenda.after(24 * dice.uniform(3, 20), lambda: self._dispute(purchase))
        elif dice.random() < COMES_BACK:
            self._agenda.after(24 * dice.uniform(7, 30), lambda: self.buy(business, purchase.link))

    def _complain(self, sent: Sent, purchase: _Purchase, fault: str) -> None:
        self._mail.deliver(self._mail.reply(sent, f"We cannot use the file: {fault}. We have claimed a refund."))
        if not purchase.charge["refunded"]:
            self._stripe.refund(purchase.charge)

    def _give_up(self, business: Business, purchase: _Purchase) -> None:
        if self._waiting.get(business) is purchase:
            self._dispute(self._waiting.pop(business))

    def _dispute(self, purchase: _Purchase) -> None:
        if not purchase.charge["refunded"]:
            self._stripe.dispute(purchase.charge)

    def _dice(self, business: Business, what: str) -> Random:
        return Random(f"{self._seed} {business.host} {what} {self._purchases[business]}")
