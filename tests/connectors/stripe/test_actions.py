from decimal import Decimal
from urllib.parse import parse_qsl

import pytest

from solvent.books import orders
from solvent.connectors.stripe import actions, api
from solvent.connectors.stripe.feature import FEATURE
from solvent.gate import features, lifecycle, public, recovery, settlement
from solvent.owner import commands
from solvent.rehearsal.services.server import Fault, Response
from solvent.rehearsal.services.stripe import error
from solvent.venture import life
from tests.connectors import hooks
from tests.connectors.steps import approved
from tests.connectors.stripe.conftest import SELLER

LOST_ANSWERS = ["hang up", error(500, "Oops.", "api_error"), Response(200), Response.json({})]


class Crash(BaseException):
    pass


def crash_before_the_receipt(monkeypatch, act):
    def die(*args, **options):
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(settlement, "done", die)
        act()


def paid_order(shop):
    shop.stripe.pay(shop.link(), "Buyer@Client.example")
    shop.sync()
    return orders.get(shop.venture, 1)


def test_a_link_has_a_one_time_price_and_names_the_seller_and_the_ai(shop):
    url = shop.link("19.50", description="Ten pages.")
    price = shop.stripe.prices[url]
    assert (price["unit_amount"], price["currency"], price["type"]) == (1950, "usd", "one_time")
    shown = shop.stripe.objects[price["product"]]["description"]
    assert all(words in shown for words in ("Ten pages.", "AI agent", "A. Trader, 1 High Street"))
    assert url in shop.lab.cli("brief").stdout
    assert url in shop.lab.act("pay.links").text


def test_money_cannot_be_moved_by_any_action(shop):
    offered = {name for name in features.actions(shop.venture) if name.startswith("pay")}
    verbs = ("link", "links", "deactivate", "refund", "subscriptions", "cancel", "resend")
    assert offered == {f"pay.{verb}" for verb in verbs}


@pytest.mark.parametrize(
    "args",
    [
        {"amount": 0},
        {"amount": -5},
        {"amount": "1.005"},
        {"amount": "NaN"},
        {"amount": 10**9},
        {"recurring": "month"},
        {"name": " "},
        {"name": "[Product name]"},
    ],
)
def test_a_bad_link_is_refused_before_stripe_hears_of_it(shop, args):
    assert shop.lab.act("pay.link", **{"name": "A report", "amount": 5, **args}).state == "refused"
    assert not shop.stripe.requests


def test_yen_have_no_cents(make_shop):
    shop = make_shop('[venture]\ncurrency = "JPY"\n[money]\nrates = { USD = 150 }', currency="jpy")
    assert shop.stripe.prices[shop.link(3000)]["unit_amount"] == 3000


def test_shillings_are_sent_in_hundredths_though_nobody_pays_them():
    assert api.minor(Decimal(5000), "ugx") == 500_000


def test_asking_for_the_same_link_again_gives_the_first(shop):
    url = shop.link()
    assert url in shop.lab.act("pay.link", name="a REPORT", amount="20.00").text
    assert len(shop.stripe.links) == 1


def test_a_live_link_waits_for_the_sellers_details_and_then_asks_again_with_them(make_shop):
    shop = make_shop(seller=False)
    assert "seller.address" in shop.lab.cli("status").stdout
    request = shop.lab.act("pay.link", name="A report", amount=20)
    shop.lab.cli("approve", request.id)
    assert not shop.stripe.links
    shop.lab.edit(SELLER)
    shop.lab.tick()
    assert "Sold by: A. Trader" in shop.lab.cli("requests").stdout and not shop.stripe.links
    shop.lab.cli("approve", request.id + 1)
    assert len(shop.stripe.links) == 1


@pytest.mark.parametrize("answer", LOST_ANSWERS)
def test_a_link_whose_answer_was_lost_is_found_and_not_made_again(shop, answer):
    shop.stripe.faults.append(Fault(answer, after_effect=True, on="POST /v1/payment_links"))
    assert [shop.link()] == [link["url"] for link in shop.stripe.links] == [shop.lab.json("links")[0]["url"]]


@pytest.mark.parametrize("on", ["products", "prices", "payment_links"])
def test_a_rate_limit_at_any_step_makes_one_link_once_the_approval_is_tried_again(make_shop, on):
    shop = make_shop('[policy]\n"pay.link" = "ask"')
    shop.stripe.faults.append(Fault(error(429, "Slow down."), on=f"POST /v1/{on}"))
    shop.lab.cli("approve", shop.lab.act("pay.link", name="A report", amount=20).id)
    assert not shop.stripe.links
    recovery.carry_out_approved(shop.venture)
    assert [len(shop.stripe.all(kind)) for kind in ("product", "price", "payment_link")] == [1, 1, 1]


def test_a_link_that_stripe_never_made_is_unknown_and_then_known_to_have_failed(shop):
    shop.stripe.faults.append(Fault(error(500, "Oops."), on="POST /v1/payment_links"))
    assert approved(shop.lab, "pay.link", name="A report", amount=20).state == "unknown"
    shop.lab.pass_time(minutes=20)
    assert len(shop.lab.events("action.failed")) == 1
    assert not shop.stripe.links


def test_a_crash_between_intent_and_receipt_leaves_one_link_which_the_books_know(shop, monkeypatch):
    crash_before_the_receipt(monkeypatch, shop.link)
    recovery.settle_interrupted(shop.venture, None)
    shop.stripe.pay(*[link["url"] for link in shop.stripe.links], "buyer@client.example")
    assert shop.figures()[0] == "20"


def test_a_payment_wakes_the_agent_and_stays_in_the_brief_until_it_is_delivered(shop):
    shop.stripe.pay(shop.link(delivery_hours=2), "Buyer@Client.example")
    shop.lab.pass_time(minutes=30)
    assert "a payment" in shop.lab.events("shift.queued")[-1].data["why"]
    assert "Order 1: 20.00 USD, A report, for buyer@client.example, due in" in shop.lab.cli("brief").stdout
    assert orders.is_customer(shop.venture, " BUYER@client.example")
    shop.lab.pass_time(hours=5)
    assert "LATE" in shop.lab.cli("brief").stdout
    assert sum("Order 1" in alert and "is late" in alert for alert in shop.lab.alerts()) == 1
    assert "delivered" in shop.lab.cli("orders", "--delivered", "1").stdout
    assert "LATE" not in shop.lab.cli("brief").stdout
    assert shop.lab.json("status")["notices"] == []


def test_a_test_payment_makes_nobody_a_customer(make_shop):
    shop = make_shop(live=False)
    assert not orders.is_customer(shop.venture, paid_order(shop).email)
    assert "TEST mode" in shop.lab.cli("brief").stdout


def test_a_customer_can_be_erased_and_is_in_no_event_that_cannot_be(shop):
    paid_order(shop)
    assert not any("client.example" in str(event.data) for event in shop.lab.events())
    assert orders.erase(shop.venture, "buyer@client.example") == 1
    shop.sync()
    assert orders.get(shop.venture, 1).email == ""
    assert not orders.is_customer(shop.venture, "")


def test_a_refund_always_asks_and_needs_the_exact_amount(make_shop):
    shop = make_shop('[policy]\n"pay.refund" = "allow"')
    paid_order(shop)
    request = shop.lab.act("pay.refund", order=1, reason="It cannot be made.")
    assert request.state == "waiting"
    assert "exact amount" in shop.lab.refused("approve", request.id)
    shop.lab.cli("approve", request.id, "20")
    assert orders.open_orders(shop.venture) == []
    assert shop.figures() == ("20", "20", "0.88", "-0.88")
    assert shop.lab.json("orders")[0]["refunded"] == "20"
    assert shop.lab.act("pay.refund", order=1, reason="Again.").state == "refused"


def test_the_owner_can_refund_less_than_was_asked(shop):
    paid_order(shop)
    request = shop.lab.act("pay.refund", order=1, reason="It was late.")
    assert "or less" in shop.lab.refused("approve", request.id, "25", "--instead")
    shop.lab.cli("approve", request.id, "7.50", "--instead")
    assert [refund["amount"] for refund in shop.stripe.all("refund")] == [750]


@pytest.mark.parametrize("answer", LOST_ANSWERS)
def test_a_refund_whose_answer_was_lost_is_never_paid_twice(shop, answer):
    paid_order(shop)
    request = shop.lab.act("pay.refund", order=1, amount=5, reason="Late.")
    shop.stripe.faults += [Fault(answer, after_effect=True, on="POST /v1/refunds"), Fault("hang up", on="GET /v1/ref")]
    shop.lab.cli("approve", request.id, "5")
    assert len(shop.lab.events("action.unknown")) == 1
    shop.later(days=2)  # Stripe has forgotten the idempotency key
    shop.lab.tick()
    assert [refund["amount"] for refund in shop.stripe.all("refund")] == [500]
    assert shop.lab.json("orders")[0]["refunded"] == "5"


def test_a_stale_balance_sets_off_no_second_payment_after_a_crash(shop, monkeypatch):
    paid_order(shop)
    request = shop.lab.act("pay.refund", order=1, amount=5, reason="Late.")
    assert shop.lab.act("pay.refund", order=1, amount=5, reason="Late.").id == request.id
    crash_before_the_receipt(monkeypatch, lambda: shop.lab.cli("approve", request.id, "5"))
    assert orders.get(shop.venture, 1).refunded == 0
    shop.later(days=2)
    for _ in range(3):
        recovery.carry_out_approved(shop.venture)
    (sent,) = [request for request in shop.stripe.requests if (request.method, request.path) == ("POST", "/v1/refunds")]
    assert sent.headers["idempotency-key"] == dict(parse_qsl(sent.body.decode()))["metadata[solvent_key]"]
    assert orders.get(shop.venture, 1).refunded == 5_000_000


def test_stop_lists_the_links_and_the_owner_can_take_them_down_while_stopped(shop):
    url = shop.link()
    assert url in shop.lab.cli("stop").stdout
    shop.lab.cli("links", "--deactivate-all")
    assert (shop.stripe.links, public.listing(shop.venture)) == ([], [])


def test_a_new_offer_asks_unless_a_grant_covers_it(shop):
    asked = shop.lab.act("pay.link", name="Lifetime bookkeeping", amount=4999)
    assert asked.state == "waiting" and not shop.stripe.all("product")
    assert "4,999" in shop.lab.cli("requests").stdout
    commands.grant(shop.venture, "pay.link", 1, "1d")
    assert [shop.lab.act("pay.link", name=name, amount=5).state for name in ("Audit", "Logo")] == ["done", "waiting"]


@pytest.mark.parametrize("policy", ["", '[policy]\n"pay.link" = "allow"'])
def test_remaking_a_link_that_the_owner_took_down_always_asks_and_says_so(make_shop, policy):
    shop = make_shop(policy)
    commands.grant(shop.venture, "pay.link", 20, "1d")
    shop.lab.act("pay.link", name="Lifetime bookkeeping", amount=4999)
    shop.lab.act("pay.link", name="Audit", amount=5)
    shop.lab.cli("links", "--deactivate", 1)
    shop.lab.act("pay.deactivate", link=2)
    remade = {"lifetime BOOKKEEPING": 4999, "Book-keeping, lifetime": 3999, "Accounts for ever": 4999}
    for name, amount in remade.items():
        assert shop.lab.act("pay.link", name=name, amount=amount).state == "waiting"
    assert ["you took down" in request["card"] for request in shop.lab.json("requests")] == [True] * 3
    assert not shop.stripe.links
    assert shop.lab.act("pay.link", name="Audit", amount=5).state == "done"


def test_an_agent_takes_its_link_down(shop):
    shop.link()
    assert shop.lab.act("pay.deactivate", link=2).state == "refused"
    assert shop.lab.act("pay.deactivate", link=1).state == "done"
    assert not shop.stripe.links


def test_links_come_down_when_the_venture_stays_paused_even_if_stripe_fails_at_first(make_shop):
    shop = make_shop("[stripe]\npoll_minutes = 1440")
    shop.link()
    lifecycle.pause(shop.venture, "stalled", "It is going nowhere.")
    shop.later(days=2, hours=23)
    shop.lab.tick()
    assert shop.stripe.links
    shop.stripe.faults.append(Fault(error(500, "Oops."), on="POST /v1/payment_links"))
    shop.lab.pass_time(hours=3)
    assert not shop.stripe.links
    assert "1 payment link came down" in shop.lab.alerts()[-1]


@pytest.mark.parametrize("by", ["tick", "wake"])
def test_links_come_down_when_the_venture_ends(shop, by):
    shop.link()
    life.close(shop.venture, "asked", "Enough.")
    getattr(shop.lab, by)()
    assert (life.current(shop.venture).phase, shop.stripe.links) == ("ended", [])


def test_a_restored_venture_finds_the_links_and_sales_made_since_its_backup(shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(actions.MakeLink, "record", lambda *args: None)
        shop.stripe.pay(shop.link(), "buyer@client.example")
    assert shop.figures()[0] == "0"
    assert "1 link, 1 order and 1 row" in hooks.reconcile(FEATURE, shop.venture)[0]
    assert shop.figures()[0] == "20"


def test_doctor_warns_of_an_unrestricted_key_and_its_round_trip_leaves_nothing_up(shop):
    shop.stripe.key = "sk_live_0123456789"
    shop.use_key(shop.stripe.key)
    shop.venture.refresh()
    head = shop.venture.log.head()
    assert [check.result for check in hooks.checks(FEATURE, shop.venture, True)] == ["warn", "pass", "pass"]
    assert [thing["active"] for thing in shop.stripe.objects.values()] == [False] * 3
    assert shop.venture.log.head() == head
    shop.stripe.denied = {"disputes"}
    assert list(hooks.checks(FEATURE, shop.venture, False))[-1].result == "fail"


def test_the_key_is_stored_nowhere_even_when_stripe_repeats_it(shop):
    paid_order(shop)
    shop.stripe.faults += [Fault(error(401, f"Bad key {shop.stripe.key}"))] * 2
    assert shop.stripe.key not in shop.lab.refused("books", "sync")
    assert shop.stripe.key not in approved(shop.lab, "pay.link", name="Another", amount=5).text
    files = [path for path in shop.venture.folder.state.rglob("*") if path.is_file()]
    assert files and not any(shop.stripe.key.encode() in path.read_bytes() for path in files)
