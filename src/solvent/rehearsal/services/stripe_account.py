"""A simulated Stripe account: its objects, and what customers and banks do to it. Amounts are in minor units."""

import random
import string
import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from solvent.core.clock import Clock

Json = dict[str, Any]
"""An object as Stripe's API gives it."""

_PREFIXES = {
    "product": "prod",
    "price": "price",
    "payment_link": "plink",
    "checkout.session": "cs",
    "charge": "ch",
    "refund": "re",
    "dispute": "du",
    "payout": "po",
    "balance_transaction": "txn",
    "invoice_payment": "inpay",
    "invoice": "in",
    "subscription": "sub",
    "billing_portal.configuration": "bpc",
}
_TYPES = {
    "dispute": "adjustment",
    "dispute_reversal": "adjustment",
    "other_adjustment": "adjustment",
    "fee": "stripe_fee",
    "payout_reversal": "payout_failure",
    "charge_failure": "payment_failure_refund",
}
CHECKOUT = {
    "automatic_tax": {"enabled": False},
    "custom_fields": [],
    "custom_text": {},
    "shipping_options": [],
}
"""What a link and its sessions both have."""


class Account:
    fee_per_mille = 29
    fixed_fee = 30
    dispute_fee = 1500
    settles_in = timedelta(days=2)

    def __init__(self, clock: Clock, seed: int, *, live: bool, currency: str) -> None:
        self.clock, self.live, self.currency = clock, live, currency.lower()
        self.rates: dict[str, float] = {}
        """By a payment's currency, what one minor unit settles as. Without one, it settles unconverted."""
        self.tax_percent = 0
        """Added at checkout."""
        self.withholds_tax = False
        """As under Managed Payments: the tax is inside the fee."""
        self.objects: dict[str, Json] = {}
        self.prices: dict[str, Json] = {}
        """By the URL of the link that sells at it."""
        self.turn = threading.RLock()
        self._random = random.Random(seed)
        self._lists: defaultdict[str, list[Json]] = defaultdict(list)
        self._places: dict[str, int] = {}
        self._withheld: dict[str, int] = {}
        self._links: dict[str, Json] = {}

    def token(self) -> str:
        return "".join(self._random.choices(string.ascii_letters + string.digits, k=24))

    def now(self) -> int:
        return int(self.clock.now().timestamp())

    def add(self, kind: str, /, **fields: Any) -> Json:
        with self.turn:
            item = {"id": f"{_PREFIXES[kind]}_{self.token()}", "object": kind, **fields}
            if kind != "payment_link":
                item["created"] = self.now()
            if kind not in ("balance_transaction", "refund"):
                item["livemode"] = self.live
            self.objects[item["id"]], self._places[item["id"]] = item, len(self._lists[kind])
            self._lists[kind].append(item)
            if kind == "payment_link":
                self._links[item["url"]] = item
        return item

    def all(self, kind: str) -> list[Json]:
        """Oldest first."""
        return self._lists[kind]

    def newest_first(self, kind: str, since: int, after: str | None) -> Iterator[Json]:
        items = self._lists[kind]
        first = bisect_left(items, since, key=lambda item: item.get("created", since))
        return (items[index] for index in reversed(range(first, self._places[after] if after else len(items))))

    def shown(self, item: Json) -> Json:
        if item["object"] == "balance_transaction":
            return {**item, "status": "available" if item["available_on"] <= self.now() else "pending"}
        return item

    def balance(self, status: str) -> int:
        return sum(row["net"] for row in self.all("balance_transaction") if self.shown(row)["status"] == status)

    @property
    def links(self) -> list[Json]:
        """Those that can be paid."""
        return [link for link in self.all("payment_link") if link["active"]]

    def transact(self, category: str, amount: int, fee: int = 0, source: str | None = None) -> Json:
        """A row of the ledger, in any reporting category."""
        delay = int(self.settles_in.total_seconds()) if category == "charge" else 0
        return self.add(
            "balance_transaction",
            amount=amount,
            fee=fee,
            net=amount - fee,
            currency=self.currency,
            source=source,
            reporting_category=category,
            type=_TYPES.get(category, category),
            available_on=self.now() + delay,
            fee_details=[{"amount": fee, "currency": self.currency, "type": "stripe_fee"}] if fee else [],
            description=None,
        )

    def _settle(self, category: str, cause: Json, sign: int, fee: int = 0, withheld: int = 0) -> Json:
        """The row of a charge, refund or dispute. `withheld` is in its currency, and `fee` in the account's."""
        rate = self.rates.get(cause["currency"])
        amount, withheld = (sign * round(part * (rate or 1)) for part in (cause["amount"], withheld))
        row = self.transact(category, amount, fee, cause["id"])
        row.update(exchange_rate=rate, fee=fee + withheld, net=row["net"] - withheld)
        if withheld:
            row["fee_details"].append({"amount": withheld, "currency": self.currency, "type": "withheld_tax"})
        return row

    def invoice(self, amount: int, tax: int, email: str | None = None) -> Json:
        """A paid invoice, whose `amount` includes its tax. Gives the charge."""
        with self.turn:
            charge = self.charge(amount, email)
            charge["customer"] = f"cus_{self.token()}"
            paid_by = {"type": "payment_intent", "payment_intent": charge["payment_intent"]}
            self.add("invoice_payment", payment=paid_by, invoice={"total": amount, "total_taxes": [{"amount": tax}]})
        return charge

    def charge(self, amount: int, email: str | None = None, currency: str | None = None, withheld: int = 0) -> Json:
        """A sale that comes through no link."""
        with self.turn:
            charge = self.add(
                "charge",
                amount=amount,
                amount_captured=amount,
                amount_refunded=0,
                currency=currency or self.currency,
                captured=True,
                paid=True,
                disputed=False,
                refunded=False,
                status="succeeded",
                billing_details={"email": email},
                payment_intent=f"pi_{self.token()}",
                metadata={},
            )
            settled = round(amount * self.rates.get(charge["currency"], 1))
            fee = (settled * self.fee_per_mille + 500) // 1000 + self.fixed_fee
            charge["balance_transaction"] = self._settle("charge", charge, 1, fee, withheld)["id"]
            self._withheld[charge["id"]] = withheld
        return charge

    def open_checkout(self, url: str, answers: dict[str, str] | None = None) -> Json:
        """`answers` are by the keys of the link's fields."""
        if not (link := self._links[url])["active"]:
            raise ValueError(f"{url} has been deactivated")
        price = self.prices[url]["unit_amount"]
        tax = price * self.tax_percent // 100
        fields = [{**it, "text": {"value": (answers or {}).get(it["key"])}} for it in link["custom_fields"]]
        return self.add(
            "checkout.session",
            **{**CHECKOUT, "custom_fields": fields},
            mode="subscription" if self.prices[url]["recurring"] else "payment",
            status="open",
            payment_status="unpaid",
            payment_intent=None,
            amount_total=price + tax,
            total_details={"amount_discount": 0, "amount_tax": tax},
            currency=self.prices[url]["currency"],
            payment_link=link["id"],
            payment_method_types=["card"],
            metadata=link["metadata"],
            customer_details=None,
            expires_at=self.now() + 86400,
        )

    def complete(self, session: Json, email: str, name: str | None = None) -> Json:
        """Gives the charge."""
        with self.turn:
            withheld = session["total_details"]["amount_tax"] if self.withholds_tax else 0
            charge = self.charge(session["amount_total"], email, session["currency"], withheld)
            session.update(status="complete", payment_status="paid", payment_intent=charge["payment_intent"])
            session["customer_details"] = {"email": email, "name": name}
        return charge

    def pay(self, url: str, email: str, name: str | None = None) -> Json:
        """A customer pays a link. Gives the charge."""
        return self.complete(self.open_checkout(url), email, name)

    def refund(self, charge: Json, amount: int | None = None, metadata: Json | None = None) -> Json:
        """The fee is not returned."""
        with self.turn:
            amount = amount or charge["amount"] - charge["amount_refunded"]
            charge["amount_refunded"] += amount
            charge["refunded"] = charge["amount_refunded"] == charge["amount"]
            refund = self.add("refund", **self._against(charge, amount), status="succeeded", metadata=metadata or {})
            withheld = self._withheld.get(charge["id"], 0) * amount // charge["amount"]
            refund["balance_transaction"] = self._settle("refund", refund, -1, withheld=withheld)["id"]
        return refund

    def dispute(self, charge: Json) -> Json:
        with self.turn:
            charge["disputed"] = True
            dispute = self.add(
                "dispute",
                **self._against(charge, charge["amount"]),
                status="needs_response",
                reason="fraudulent",
                is_charge_refundable=False,
                evidence={},
                evidence_details={"has_evidence": False, "past_due": False, "submission_count": 0},
                metadata={},
            )
            taken = self._settle("dispute", dispute, -1, self.dispute_fee)
            dispute["balance_transactions"] = [self.shown(taken)]
        return dispute

    def win(self, dispute: Json) -> None:
        with self.turn:
            dispute["status"] = "won"
            returned = self._settle("dispute_reversal", dispute, 1)
            dispute["balance_transactions"].append(self.shown(returned))

    def payout(self, amount: int | None = None) -> Json:
        """By default, of all that is available."""
        with self.turn:
            amount = self.balance("available") if amount is None else amount
            payout = self.add(
                "payout",
                amount=amount,
                currency=self.currency,
                status="paid",
                arrival_date=self.now(),
                automatic=False,
                method="standard",
                source_type="card",
                type="bank_account",
                reconciliation_status="not_applicable",
            )
            self.transact("payout", -amount, source=payout["id"])
        return payout

    def _against(self, charge: Json, amount: int) -> Json:
        ids = {"charge": charge["id"], "payment_intent": charge["payment_intent"]}
        return {"amount": amount, "currency": charge["currency"], **ids}
