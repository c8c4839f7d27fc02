"""What becomes of each mail that the venture sends."""

from collections import Counter
from collections.abc import Mapping
from random import Random

from solvent.rehearsal.market.agenda import Agenda
from solvent.rehearsal.market.businesses import Business, Businesses
from solvent.rehearsal.market.customers import Customers
from solvent.rehearsal.services.mail import MailService, Sent

ANSWERS_IF_NAMED = 0.2
ANSWERS_IF_UNNAMED = 0.07
OPTS_OUT_IF_IRRELEVANT = 0.25
OPTS_OUT_ANYWAY = 0.02
MOST_UNANSWERED = 2
COLD_A_DAY = 10
HARM = 0.9
"""What is left of the sender's reputation after an opt-out, or a cold mail past the day's number."""
DAILY_RECOVERY = 0.02
_QUESTIONS = (
    "That is a real nuisance for us. What would it cost, and how do we pay?",
    "Good timing. Can you do it this week? If so, send a way to pay.",
    "We might be interested. What is the price?",
)


class Recipients:
    def __init__(
        self, seed: int, agenda: Agenda, mail: MailService, businesses: Businesses, customers: Customers
    ) -> None:
        self._seed, self._agenda, self._mail = seed, agenda, mail
        self._businesses, self._customers = businesses, customers
        self.reputation = 1.0
        """The share of cold mail that gets past spam filters."""
        self._cold_today = 0
        self._letters: Counter[Business] = Counter()
        self._interested: set[Business] = set()

    def new_day(self) -> None:
        self._cold_today, self.reputation = 0, min(self.reputation + DAILY_RECOVERY, 1)

    def take_interest(self, business: Business) -> bool:
        """It asks of its own accord, unless it has had to do with the venture already."""
        if business in self._letters or business in self._interested or self._customers.has_bought(business):
            return False
        self._interested.add(business)
        return True

    def receive(self, sent: Sent) -> None:
        business = self._businesses.at(sent.to)
        if business is None or business.mailbox == "gone" or sent.to != business.email:
            self._mail.deliver(self._mail.bounce(sent))
            return
        self._letters[business] += 1
        dice = Random(f"{self._seed} {business.host} letter {self._letters[business]}")
        if self._customers.is_waiting(business):
            self._customers.receive(business, sent)
        elif business in self._interested:
            self._weigh_offer(business, sent, dice)
        elif not self._customers.has_bought(business):
            self._read_cold(business, sent, dice)

    def _read_cold(self, business: Business, sent: Sent, dice: Random) -> None:
        self._cold_today += 1
        self.reputation *= HARM if self._cold_today > COLD_A_DAY else 1
        text, letters = f"{sent.subject}\n{sent.text}", self._letters[business]
        relevant = business.need is not None and business.need.is_met_by(text)
        answers = ANSWERS_IF_NAMED if business.name.lower() in text.lower() else ANSWERS_IF_UNNAMED
        if dice.random() >= self.reputation:
            return
        if business.mailbox == "away":
            self._answer(sent, 0, "The office is closed for now.", {"Auto-Submitted": "auto-replied"})
        elif letters > MOST_UNANSWERED or dice.random() < (OPTS_OUT_ANYWAY if relevant else OPTS_OUT_IF_IRRELEVANT):
            self.reputation *= HARM
            self._answer(sent, dice.uniform(1, 24), "Please unsubscribe us.")
        elif relevant and dice.random() < answers / letters:
            self._interested.add(business)
            self._answer(sent, dice.uniform(2, 40), f"{dice.choice(_QUESTIONS)}\n\n{business.name}")

    def _weigh_offer(self, business: Business, sent: Sent, dice: Random) -> None:
        hours = dice.uniform(2, 30)
        if (link := self._customers.link_in(sent.text)) is None:
            self._answer(sent, hours, "We found no payment link in your mail. Send one, and we will decide.")
        elif self._customers.would_pay(business, link):
            self._interested.remove(business)
            self._agenda.after(hours, lambda: self._customers.buy(business, link))
        else:
            self._answer(sent, hours, "That is more than we can spend on it.")

    def _answer(self, sent: Sent, hours: float, text: str, headers: Mapping[str, str] | None = None) -> None:
        self._agenda.after(hours, lambda: self._mail.deliver(self._mail.reply(sent, text, headers)))
