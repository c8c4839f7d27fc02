"""The pages that a simulated Stripe hosts for buyers: a checkout and a customer portal. No card is asked for."""

from html import escape
from urllib.parse import parse_qsl

from solvent.rehearsal.services.server import Request, Response
from solvent.rehearsal.services.stripe_account import Json
from solvent.rehearsal.services.stripe_billing import Billing

_EMAIL = '<p><label>Email<br><input type="email" name="email" required></label></p>'


def _page(title: str, html: str, status: int = 200) -> Response:
    head = '<!doctype html><meta name="viewport" content="width=device-width"><title>SIMULATED Stripe</title>'
    style = "font:1.1rem/1.5 system-ui;margin:1.5rem;overflow-wrap:anywhere"
    content = f'{head}<body style="{style}"><p>SIMULATED</p><h1>{escape(title)}</h1>{html}'
    return Response(status, content.encode(), {"Content-Type": "text/html; charset=utf-8"})


def respond(account: Billing, request: Request) -> Response:
    form = dict(parse_qsl(request.body.decode()))
    if request.path.startswith("/portal/"):
        return _portal(account, form)
    link = next((link for link in account.links if link["url"].endswith(request.path)), None)
    if link is None:
        return _page("This link is not active", "", 404)
    return _pay(account, link, form) if "email" in form else _checkout(account, link)


def _checkout(account: Billing, link: Json) -> Response:
    price = account.prices[link["url"]]
    product, every = account.objects[price["product"]], (price["recurring"] or {}).get("interval")
    cost = f"{price['unit_amount'] / 100:.2f} {price['currency'].upper()}{f' a {every}' if every else ''}"
    fields = "".join(
        f'<p><label>{escape(it["label"]["custom"])}<br><input name="{escape(it["key"])}" required></label></p>'
        for it in link["custom_fields"]
    )
    note = escape(link["custom_text"].get("submit", {}).get("message", ""))
    form = f'<form method="post">{_EMAIL}{fields}<p>{note}</p><button>Pay</button></form>'
    return _page(product["name"], f"<p>{cost}</p><p>{escape(product['description'] or '')}</p>{form}")


def _pay(account: Billing, link: Json, form: dict[str, str]) -> Response:
    session, after = account.open_checkout(link["url"], form), link["after_completion"]
    (account.subscribe if session["mode"] == "subscription" else account.complete)(session, form["email"])
    if after["type"] == "redirect":
        return Response(
            303, b"", {"Location": after["redirect"]["url"].replace("{CHECKOUT_SESSION_ID}", session["id"])}
        )
    return _page("Paid", escape(after.get("hosted_confirmation", {}).get("custom_message", "")))


def _portal(account: Billing, form: dict[str, str]) -> Response:
    if "email" not in form:
        return _page("Your subscription", f'<form method="post">{_EMAIL}<button>Cancel subscription</button></form>')
    for key, email in account.emails.items():
        if email == form["email"] and account.objects[key]["status"] != "canceled":
            account.cancel_in_portal(account.objects[key])
    return _page("Cancelled", "")
