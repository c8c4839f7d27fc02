import random

import pytest

from solvent.books import accounts, ledger, profit
from solvent.owner import verify
from solvent.owner.books import book_commands


@pytest.mark.parametrize("seed", range(4))
def test_whatever_customers_do_the_books_equal_stripes_and_only_old_money_is_spendable(make_shop, seed):
    shop, dice = make_shop(dedicated=seed % 2 == 0), random.Random(seed)
    stripe, url, charges = shop.stripe, shop.link(), []
    for _ in range(60):
        shop.later(hours=dice.choice([0, 1, 30, 200]))
        whole = [charge for charge in charges if not (charge["disputed"] or charge["amount_refunded"])]
        match dice.choice(["pay", "pay", "refund", "dispute", "payout", "sync", "sync"]):
            case "pay":
                charges.append(stripe.pay(url, "buyer@client.example"))
            case "refund" if whole:
                stripe.refund(dice.choice(whole), dice.choice([500, 2000]))
            case "dispute" if whole:
                stripe.dispute(dice.choice(whole))
            case "payout":
                stripe.payout(100)
            case "sync":
                book_commands.sync(shop.venture)
                rows = [row for row in stripe.all("balance_transaction") if row["type"] != "payout"]
                earned = sum(row["net"] for row in rows) * 10_000
                old = sum(row["net"] for row in rows if row["net"] > 0 and row["created"] <= stripe.now() - 14 * 86400)
                assert profit.so_far(shop.venture).profit == earned
                assert -ledger.balances(shop.venture)[accounts.CLEARED] <= min(earned, old * 10_000)
    shop.later(days=15)
    assert shop.sync()["uncleared"] == "0"
    assert verify.faults(shop.venture) == []
