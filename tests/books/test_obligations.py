from datetime import date

import pytest

from solvent.books import obligations


def owed(lab):
    return [(item["amount"], item["due"], item["reserved"]) for item in lab.json("books")["obligations"]]


def test_an_obligation_takes_cleared_earnings_first_and_is_paid_from_them(make_shop):
    shop = make_shop(dedicated=True)
    shop.lab.cli("books", "owe", "Domain", "12", "--due", "2027-03-20", "--renews", "yearly")
    shop.stripe.charge(2000)
    shop.later(days=15)
    assert shop.sync()["reinvestable"] == "7.12"
    assert owed(shop.lab) == [("12", "2027-03-20", "12")]
    assert "Domain: 12.00 USD due 2027-03-20 (in 4 days)" in shop.lab.cli("brief").stdout
    assert any("books paid 1" in alert for alert in shop.lab.alerts())
    assert "orders --delivered 1" in shop.lab.cli("status").stdout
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
