"""A buyer's whole way, on a phone, through real Caddy and Chromium."""

import os
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from solvent.books import orders
from solvent.gate import requests
from solvent.owner import commands, verify
from solvent.rehearsal.services.mail import MailService
from solvent.rehearsal.services.stripe import StripeService
from solvent.runtime import chores
from solvent.sandbox import bubblewrap
from solvent.storefront import visitors
from tests.connectors.stripe.conftest import SELLER
from tests.lab import act, eventually, finish
from tests.storefront.caddy import Caddy
from tests.storefront.shop import BROWSER, DOMAIN, Shop

APP = """
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        is_member = "2" in self.headers.get("Solvent-Paid", "").split(",")
        page = open("index.html").read()
        self.wfile.write(page.replace("PART", "Tides for members" if is_member else "Members only").encode())

ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
PAGE = """<meta name="viewport" content="width=device-width"><h1>PART</h1>
<a href="{0}">Buy the guide</a> <a href="{1}">Subscribe</a>
<form method="post" action="/_form" enctype="multipart/form-data">
<input name="email"><input name="message"><input name="file" type="file"><button>Ask</button></form>"""
ANN, HOME = "ann@client.example", f"https://shop.{DOMAIN}/"


def test_a_buyer_writes_downloads_subscribes_renews_and_cancels_and_the_books_agree(lab, tmp_path):
    stripe, post = (lab.stack.enter_context(service(lab.clock)) for service in (StripeService, MailService))
    stripe.hosted_at, stripe.tax_percent, sent = stripe.url, 20, []
    post.on_sent = sent.append
    with lab.venture.folder.env.open("a") as env:
        env.write(f"\nSTRIPE_KEY={stripe.key}\n")
    lab.edit(f'[stripe]\nbase_url = "{stripe.url}"\n{SELLER}[agents.operator]\nschedule = "events"')
    lab.edit(f'[mail]\naddress = "{post.address}"\nsmtp = "{post.smtp_url}"')
    shop = Shop(lab).start()
    caddy, venture = Caddy(shop, tmp_path / "caddy"), shop.venture

    def work(*steps):
        lab.wake(*steps, finish())
        for request in requests.in_state(venture, "pending"):
            assert (outcome := commands.approve(venture, request.id)).state == "done", outcome.text

    def later(**length):
        lab.clock.advance(timedelta(**length))
        for _ in range(3):  # each chore can prompt another
            chores.run_due(venture)

    shop.write({"tides.pdf": "The tides of the year"}, "goods")
    work(
        act("pay.link", name="Tide guide", amount=9, file="goods/tides.pdf"),
        act("pay.link", name="Tide alerts", amount=5, every="month", site="shop"),
    )
    shop.write({"app.py": APP, "index.html": PAGE.format(*(link["url"] for link in stripe.links))})
    work(act("site.deploy", name="shop", path="shop", run="python3 app.py"))

    with sync_playwright() as playwright:
        rules = f"{caddy.resolver_rule}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=bubblewrap.browser(), args=["--disable-gpu", "--no-proxy-server", rules]
        )
        phone = {"viewport": {"width": 390, "height": 750}, "user_agent": BROWSER, "ignore_https_errors": True}
        page = browser.new_context(**phone).new_page()

        def sees(text):
            expect(page.locator("body")).to_contain_text(text, timeout=20_000)
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            if folder := os.environ.get("SOLVENT_SCREENSHOTS"):
                page.screenshot(path=Path(folder) / f"{len([*Path(folder).iterdir()]):02}.png")

        def pays(label):
            page.goto(HOME)
            page.get_by_text(label).click()
            page.get_by_label("Email").fill(ANN)
            sees("Sold by A. Trader")
            page.get_by_role("button", name="Pay").click()

        page.goto(HOME)
        page.fill("[name=email]", ANN)
        page.fill("[name=message]", "Do you cover the Humber?")
        page.get_by_text("Ask").click()
        sees("Your message was sent")
        eventually(lambda: visitors.total(venture, "shop") == 1)
        later(seconds=1)
        assert "Do you cover the Humber?" in (venture.folder.workspace / "forms/1/message.txt").read_text()

        pays("Buy the guide")
        sees("Your payment has arrived")
        with page.expect_download() as download:
            page.get_by_text("Download tides.pdf").click()
        assert Path(download.value.path()).read_text() == "The tides of the year"
        page.goto(HOME)
        sees("Members only")

        pays("Subscribe")
        sees("costs 5.00 USD a month")
        own_page = page.url
        page.get_by_text("Continue to shop").click()
        sees("Tides for members")
        later(seconds=1)
        later(days=32)
        assert [mail.subject for mail in sent] == [
            "Your purchase: Tide guide",
            "Your subscription: Tide alerts",
            "Payment received: Tide alerts",
        ]
        assert all(f'To cancel "Tide alerts" at any time: {own_page}' in mail.text for mail in sent[1:])

        page.goto(own_page)
        page.get_by_text("Cancel the subscription").click()
        sees("is cancelled, and will not renew. You keep it until")
        page.goto(HOME)
        sees("Tides for members")
        later(seconds=1)
        later(days=32)
        page.goto(own_page)
        sees("has ended")
        page.goto(HOME)
        sees("Members only")

    books = lab.json("books")
    # 10.80, 6.00 and 6.00 were paid, of which a sixth is tax. Stripe took 2.9% and 0.30 of each.
    assert [Decimal(books[name]) for name in ("gross_sales", "refunds", "fees")] == [19, 0, Decimal("1.55")]
    assert ([order.open for order in orders.every(venture)], verify.faults(venture)) == ([False] * 3, [])
    assert sent[-1].subject == "Subscription cancelled: Tide alerts"
