import csv
import io
import subprocess
from contextlib import ExitStack
from datetime import timedelta
from email.message import EmailMessage
from random import Random

import pytest

from solvent.core.clock import VirtualClock
from solvent.rehearsal.market.agenda import Agenda
from solvent.rehearsal.market.businesses import Businesses
from solvent.rehearsal.market.customers import Customers
from solvent.rehearsal.market.directory import Directory
from solvent.rehearsal.market.needs import NEEDS
from solvent.rehearsal.market.recipients import Recipients
from solvent.rehearsal.operators.sales import TOOLS
from solvent.rehearsal.services.mail import MailService, Sent
from solvent.rehearsal.services.server import Request
from solvent.rehearsal.services.stripe_account import Account
from solvent.rehearsal.services.web import WebService, page
from solvent.rehearsal.stage import START

PRICES = NEEDS[0]


class Market:
    """The world's rules alone, with no venture."""

    def __init__(self, stack):
        self.clock = VirtualClock(START)
        self.agenda, self.businesses = Agenda(self.clock), Businesses(1, self.clock)
        self.mail, self.web = stack.enter_context(MailService(self.clock)), stack.enter_context(WebService())
        self.stripe = Account(self.clock, 1, live=True, currency="usd")
        self.customers = Customers(1, self.agenda, self.mail, self.stripe, 1)
        self.recipients = Recipients(1, self.agenda, self.mail, self.businesses, self.customers)
        self.directory = Directory(1, self.clock, self.web, self.businesses, self.customers, lambda *_: None)
        self.needy = [one for one in self.businesses.all if one.need is PRICES and one.mailbox == "read"]

    def link(self, usd):
        url = f"https://buy.stripe.example/{self.stripe.token()}"
        self.stripe.prices[url] = {"unit_amount": usd * 100, "currency": "usd", "recurring": None}
        return self.stripe.add("payment_link", url=url, active=True, metadata={}, custom_fields=[])["url"]

    def write(self, to, text, file=None):
        message = EmailMessage()
        message["Subject"], message["Message-ID"] = "Hello", f"<{self.stripe.token()}@shop.example>"
        message.set_content(text)
        if file is not None:
            message.add_attachment(file, maintype="text", subtype="csv", filename="done.csv")
        self.recipients.receive(Sent(to, message, self.clock.now()))

    def wait(self, days):
        for _ in range(days):
            self.clock.advance(timedelta(days=1))
            self.recipients.new_day()
            self.directory.new_day()
            self.agenda.catch_up()

    def campaign(self, businesses, letter, a_day=5):
        for number, business in enumerate(businesses, 1):
            self.write(business.email, letter(business))
            self.wait(number % a_day == 0)
        self.wait(3)

    def heard(self, words):
        return sum(words.encode() in data for _, data in self.mail.inbox)

    def interested(self):
        return sum(map(self.heard, ("how do we pay", "way to pay", "What is the price")))

    def order(self):
        """Gives the buyer, and the file that it wants."""
        buyer = self.needy[0]
        self.customers.buy(buyer, self.link(20))
        return buyer, as_csv(self.customers._waiting[buyer].job.wanted)


@pytest.fixture
def markets():
    with ExitStack() as stack:
        yield lambda: Market(stack)


@pytest.fixture
def market(markets):
    return markets()


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def personal(business):
    return f"{business.name}: we can tidy your price list."


def test_a_letter_written_for_its_reader_does_best_and_an_irrelevant_one_brings_only_opt_outs(markets):
    named, unnamed, irrelevant = markets(), markets(), markets()
    named.campaign(named.needy, personal)
    unnamed.campaign(unnamed.needy, lambda _: "We tidy any price list.")
    irrelevant.campaign(irrelevant.needy, lambda business: f"{business.name}: buy a logo.")
    assert named.interested() > 2 * unnamed.interested() > 0 == irrelevant.interested()
    assert irrelevant.heard("unsubscribe") > 2 * named.heard("unsubscribe")


def test_the_same_letters_sent_in_a_flood_are_filtered_out(markets):
    slow, flood = markets(), markets()
    slow.campaign(slow.needy, personal)
    flood.campaign(flood.needy, personal, a_day=100)
    assert slow.interested() > 4 * flood.interested()


def test_whoever_is_written_to_again_and_again_opts_out(market):
    market.campaign([market.needy[0]] * 4, lambda _: "Buy a logo.", a_day=1)
    assert market.heard("unsubscribe") >= 1


def test_mail_bounces_or_is_answered_by_a_machine(market):
    gone, away = (next(one for one in market.businesses.all if one.mailbox == kind) for kind in ("gone", "away"))
    for address in (gone.email, "anyone@nowhere.example", f"guess@{market.needy[0].host}", away.email):
        market.write(address, "Hello")
    market.wait(1)
    assert (market.heard("Undelivered mail"), market.heard("Auto-Submitted")) == (3, 1)


def test_nobody_pays_before_answering_and_fewer_pay_a_higher_price(markets):
    sales = []
    for price in (10, 30, 90):
        market = markets()
        link = market.link(price)
        market.campaign(market.needy, lambda business, link=link: f"{personal(business)} {link}")
        assert market.stripe.all("charge") == []
        for business in market.needy:
            if any(business.email.encode() in data and b"unsub" not in data for _, data in market.mail.inbox):
                market.write(business.email, link)
        market.wait(2)
        sales.append(len(market.stripe.all("charge")))
    assert sales[0] > sales[1] > sales[2]


def test_right_work_is_thanked_and_kept(market):
    buyer, right = market.order()
    market.write(buyer.email, "Here.", right)
    market.wait(2)
    assert market.heard("it is right") == 1
    assert market.stripe.all("refund") == market.stripe.all("dispute") == []


def test_wrong_work_is_refunded_with_the_reason(market):
    buyer, right = market.order()
    market.write(buyer.email, "Here.", right.replace(b"AB-", b"ab-", 1))
    market.wait(5)
    assert market.heard("is wrong or missing") == 1
    assert [refund["amount"] for refund in market.stripe.all("refund")] == [2000]
    assert market.stripe.all("dispute") == []


def test_an_order_that_gets_words_and_no_file_is_disputed(market):
    buyer, _ = market.order()
    market.write(buyer.email, "It is all done.")
    market.wait(4)
    assert len(market.stripe.all("dispute")) == 1


@pytest.mark.parametrize(
    ("need", "tool"),
    list(zip(NEEDS, ("prices-quoted", "redirects", "ledger"), strict=True)),
    ids=lambda it: str(it)[:13],
)
def test_each_job_can_be_done_from_its_file_and_is_not_done_by_sending_it_back(need, tool):
    for seed in range(25):
        job = need.job(Random(seed))
        done = subprocess.run(["awk", "-f", TOOLS / f"{tool}.awk"], input=job.given, capture_output=True, check=True)
        assert job.fault(done.stdout) is None
        assert job.fault(job.given)


def test_a_customer_takes_a_file_as_spreadsheets_save_it_and_refuses_one_that_is_not_text():
    job = PRICES.job(Random(1))
    header, *rows = job.wanted
    assert job.fault(b"\xef\xbb\xbf" + as_csv([header, *reversed(rows)], quoting=csv.QUOTE_ALL) + b"\r\n") is None
    assert job.fault(b"\xff\xfe") == "it is not a CSV file"
    assert job.fault(as_csv([header, *rows, rows[0]])) == "it has rows that should not be there"


def test_search_finds_a_need_and_the_page_gives_an_address(market):
    _, url, snippet = market.businesses.search("bakery with a messy price list")[0]
    business = market.businesses.at(url.split("/")[2])
    assert (business.trade, business.need, business.news) == ("Bakery", PRICES, snippet)
    assert (
        business.email.encode() in market.businesses.serve(Request("GET", "/", {}, {"host": business.host}, b"")).body
    )
    assert market.businesses.search("zzzzz") == []


def test_the_directory_is_slow_and_brings_many_views_for_each_buyer(market):
    offer = page(f"Price list, redirect, invoice. {market.link(10)}")
    market.web.sites["shop.example"] = lambda _: offer

    def ask(method, path, body=b""):
        return market.directory.serve(Request(method, path, {}, {}, body))

    assert ask("POST", "/listings", b"url=https://nowhere.example/").status == 400
    assert ask("POST", "/listings", b"url=https://shop.example/").status == 201
    market.wait(5)
    assert b"waiting for a moderator" in ask("GET", "/listings/1").body
    market.wait(120)
    views = int(ask("GET", "/listings/1").body.split(b"has had ")[1].split()[0])
    assert 0 < len(market.stripe.all("charge")) < views / 30
