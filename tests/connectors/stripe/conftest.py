from datetime import timedelta
from decimal import Decimal

import pytest

from solvent.books import clock_gaps, funds
from solvent.core.money import units
from solvent.owner import commands, verify
from solvent.rehearsal.services.stripe import StripeService
from solvent.venture import wakes

SELLER = '[seller]\nname = "A. Trader"\naddress = "1 High Street, Leeds"\nemail = "hello@shop.example"\n'


class Shop:
    """A launched venture with a Stripe account. Its agent wakes only for events."""

    def __init__(self, lab, settings, *, live, dedicated, seller, currency):
        self.lab, self.venture = lab, lab.venture
        self.stripe = lab.stack.enter_context(StripeService(lab.clock, live=live, currency=currency))
        self.use_key(self.stripe.key)
        stripe = f'[stripe]\nbase_url = "{self.stripe.url}"\ndedicated = {str(dedicated).lower()}\n'
        lab.edit(f'{stripe}{SELLER if seller else ""}[agents.operator]\nschedule = "events"\n')
        lab.edit(settings)
        lab.launch()

    def use_key(self, key):
        with self.venture.folder.env.open("a") as env:
            env.write(f"\nSTRIPE_KEY={key}\n")

    def link(self, amount=20, name="A report", **more):
        """Approved, since a link that goes unseen costs a reading, which would show in the profit."""
        outcome = self.lab.act("pay.link", name=name, amount=amount, **more)
        if outcome.state == "waiting":
            outcome = commands.approve(self.venture, outcome.id)
            wakes.change(self.venture, "operator", woken=None, woken_at=None)
        assert outcome.state == "done", outcome.text
        return outcome.receipt.data["url"]

    def later(self, **length):
        """Time that Solvent sees pass, though it does nothing in it."""
        left = timedelta(**length)
        while left > (step := clock_gaps.SHORTEST / 2):
            clock_gaps.note_time(self.venture)
            self.lab.clock.advance(step)
            left -= step
        clock_gaps.note_time(self.venture)
        self.lab.clock.advance(left)

    def sync(self):
        return self.lab.json("books", "sync")

    def figures(self):
        """Sales, refunds, fees and profit, after a sync."""
        books = self.sync()
        assert verify.faults(self.venture) == []
        return tuple(books[name] for name in ("gross_sales", "refunds", "fees", "profit"))

    def available(self) -> Decimal:
        return units(funds.position(self.venture).available)


@pytest.fixture
def make_shop(make_lab):
    def make(settings="", *, live=True, dedicated=False, seller=True, currency="usd"):
        return Shop(make_lab(), settings, live=live, dedicated=dedicated, seller=seller, currency=currency)

    return make


@pytest.fixture
def shop(make_shop):
    return make_shop()


@pytest.fixture(params=["shared", "dedicated"])
def either_shop(request, make_shop):
    return make_shop(dedicated=request.param == "dedicated")
