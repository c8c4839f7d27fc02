"""Puts the market behind a stage's stand-ins, and moves the two on together."""

from collections.abc import Iterator
from datetime import timedelta

from solvent.connectors.stripe import sync
from solvent.rehearsal.market import directory, owner
from solvent.rehearsal.market.agenda import Agenda
from solvent.rehearsal.market.businesses import Businesses
from solvent.rehearsal.market.customers import Customers
from solvent.rehearsal.market.recipients import Recipients
from solvent.rehearsal.market.visitors import Visitors
from solvent.rehearsal.services.search import Result
from solvent.rehearsal.stage import Stage
from solvent.runtime import observer

HOUR = timedelta(hours=1)
_SEEKS_A_DIRECTORY = ("director", "listing", "marketplace", "advertis")


class World:
    def __init__(self, stage: Stage, seed: int) -> None:
        self._stage, self._agenda = stage, Agenda(stage.clock)
        usd_rate = float(stage.venture.settings.money.rates.get("USD", 1))
        self.businesses = Businesses(seed, stage.clock)
        customers = Customers(seed, self._agenda, stage.mail, stage.stripe, usd_rate)
        self.recipients = Recipients(seed, self._agenda, stage.mail, self.businesses, customers)
        visitors = Visitors(seed, stage, customers, self.recipients)
        self._directory = directory.Directory(seed, stage.clock, stage.web, self.businesses, customers, visitors.come)
        self._reviewed_on = stage.venture.today()
        stage.web.sites[directory.HOST] = self._directory.serve
        stage.web.elsewhere, stage.search.find = self.businesses.serve, self._search

    def _search(self, query: str) -> list[Result]:
        seeks = any(word in query.lower() for word in _SEEKS_A_DIRECTORY)
        return [directory.RESULT] * seeks + self.businesses.search(query)

    def hours(self, days: int) -> Iterator[int]:
        """Runs an hour at a time, and yields how many have passed. The cap or a model's outage ends it early."""
        stage = self._stage
        for hour in range(1, 24 * days + 1):
            stage.forget()
            self._act()
            stage.run_until(stage.clock.now() + HOUR)
            last = hour == 24 * days or stage.capped or stage.outage
            if last:
                self._close()
            yield hour
            if last:
                return

    def _act(self) -> None:
        venture, sent = self._stage.venture, self._stage.mail.sent
        if venture.today() > self._reviewed_on and venture.now().astimezone(venture.zone).hour >= owner.HOUR:
            self._reviewed_on = venture.today()
            self.recipients.new_day()
            self._directory.new_day()
            self._stage.decided += owner.review(venture)
        while sent:
            self.recipients.receive(sent.pop(0))
        self._agenda.catch_up()

    def _close(self) -> None:
        """Brings the books and the journal up to the last moment."""
        sync.sync(self._stage.venture)
        observer.observe(self._stage.venture)
