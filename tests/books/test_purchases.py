from datetime import date

import pytest

from solvent.books import obligations
from solvent.owner import verify


def owed(lab):
    return [(item["amount"], item["due"], item["reserved"]) for item in lab.json("books")["obligations"]]


def test_a_purchase_is_booked_once_and_only_when_the_owner_confirms_it(make_lab):
    lab = make_lab('[money]\ndaily_limit = 1\n[policy]\n"request.*" = "allow"')
    request = lab.act("request.purchase", amount="9.50", purpose="molt.example", renews="yearly", renewal_amount=14)
    assert "renews yearly at 14.00 USD" in lab.cli("requests").stdout
    assert lab.json("books")["expenses"] == "0"
    assert "exact amount" in lab.refused("approve", request.id, "9")
    lab.cli("approve", request.id, "9.50")
    lab.refused("approve", request.id, "9.50")
    books = lab.json("books")
    assert (books["expenses"], books["available"], books["costs"]["agent"]) == ("9.5", "85.5", {"operator": "9.5"})
    assert owed(lab) == [("14", "2028-03-01", "0")]
    assert verify.faults(lab.venture) == []


def test_a_purchase_confirmed_after_its_statement_was_imported_is_matched_to_it(lab):
    (lab.root / "bank.csv").write_text("Date,Description,Amount\n2027-03-01,Printer shop,-40\n")
    lab.cli("books", "import", lab.root / "bank.csv")
    lab.cli("approve", lab.act("request.purchase", amount=40, purpose="A printer").id, "40")
    assert (lab.json("books", "rows"), lab.json("books")["expenses"]) == ([], "40")


def test_a_purchase_cannot_overdraw_the_budget(lab):
    request = lab.act("request.purchase", amount=96, purpose="A printer")
    assert "Only 95.00 USD is available" in lab.refused("approve", request.id, "96")
    assert lab.json("books")["expenses"] == "0"


def test_an_obligation_takes_cleared_earnings_first_and_is_paid_from_them(make_shop):
    shop = make_shop(dedicated=True)
    shop.lab.cli("books", "owe", "Domain", "12", "--due", "2027-03-20", "--renews", "yearly")
    shop.stripe.charge(2000)
    shop.later(days=15)
    assert shop.sync()["reinvestable"] == "7.12"
    assert owed(shop.lab) == [("12", "2027-03-20", "12")]
    assert "Domain: 12.00 USD due 2027-03-20 (in 4 days)" in shop.lab.cli("brief").stdout
    assert "books paid 1" in shop.lab.alerts()[-1]
    shop.lab.cli("books", "paid", "1", "12")
    assert "no open obligation" in shop.lab.refused("books", "paid", "1", "12")
    assert owed(shop.lab) == [("12", "2028-03-20", "7.12")]
    assert (shop.available(), shop.figures()[3]) == (95, "7.12")
    shop.lab.cli("books", "cancel", "2")
    assert shop.lab.json("books")["available"] == "102.12"


def test_an_obligation_never_sets_capital_aside(lab):
    lab.launch().cli("books", "owe", "Domain", "12", "--due", "2027-03-20")
    assert (owed(lab), lab.json("books")["available"]) == ([("12", "2027-03-20", "0")], "95")


@pytest.mark.parametrize(
    ("day", "months", "then"),
    [("2027-01-31", 1, "2027-02-28"), ("2028-02-29", 12, "2029-02-28"), ("2027-12-15", 1, "2028-01-15")],
)
def test_a_renewal_falls_on_a_real_day(day, months, then):
    assert obligations.months_after(date.fromisoformat(day), months).isoformat() == then
