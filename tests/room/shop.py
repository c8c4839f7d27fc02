"""A venture with something on every page: sales, mail, claims, a deliverable, and requests of each sort."""

from datetime import timedelta

from solvent.connectors.mail import intake
from solvent.gate import requests
from solvent.owner import commands
from solvent.owner.books import book_commands
from solvent.rehearsal.services.mail import MailService
from solvent.rehearsal.services.model import call
from solvent.rehearsal.services.stripe import StripeService
from solvent.runtime import observer
from solvent.team.board import changes, owner_commands
from tests.lab import act, finish, shell

SETTINGS = """
venture = { name = "Link Audit", timezone = "Europe/London" }
money = { budget = 5, ceiling = 50, daily_limit = 2, rent_per_day = 0.23 }
seller = { name = "A. Trader", address = "1 High Street, Leeds", email = "hello@shop.example" }
books = { refund_days = 3, monthly_costs = { hosting = 5 } }
stalls = { observe_only = true }
agents.lead = { lead = true, role = "Finds buyers, and reviews what the builder makes.", schedule = "every 4h" }
agents.builder = { role = "Builds and checks the site.", schedule = "events" }
agents.researcher = { external = true, role = "Looks into markets." }
"""
CUSTOMER = "orders@firm.example"
CUSTOMER_SAYS = "Yes please, our warehouse pages have been broken since the spring move."
MARKUP = '<script>document.title = "run"</script><img src="/never.png"> ![picture](/never.png)'
PAGE = """<!doctype html><html lang="en"><title>Link Audit</title><link rel="stylesheet" href="/css/site.css">
<main><h1>Every broken link, found</h1>
<p>{}</p>
<p id="script">No script has run.</p></main><script src="/site.js"></script></html>
"""
STYLE = "body { font: 18px/1.5 Georgia, serif; margin: 3rem 2rem } h1 { color: rgb(120, 40, 20) }"


def furnish(lab, days=3):
    stripe = lab.stack.enter_context(StripeService(lab.clock))
    post = lab.stack.enter_context(MailService(lab.clock))
    with lab.venture.folder.env.open("a") as env:
        env.write(f"\nSTRIPE_KEY={stripe.key}\n")
    lab.edit(f'stripe = {{ base_url = "{stripe.url}", poll_minutes = 1440 }}\n{SETTINGS}')
    lab.edit(f'mail = {{ address = "{post.address}", smtp = "{post.smtp_url}", imap = "{post.imap_url}" }}')
    lab.edit('policy = { "pay.link" = "announce" }')
    link = lab.act("pay.link", name="Broken-link audit", amount=9).receipt.data["url"]
    _find_a_buyer(lab, post)
    for day in range(days):
        lab.clock.advance(timedelta(days=1))
        if day % 3 == 1:
            stripe.pay(link, CUSTOMER)
        book_commands.sync(lab.venture)
        lab.wake(
            shell(f"echo checked {day * 37} pages").but(text="I will check the **next batch** first."),
            finish(f"Checked {day * 37} pages.", f"Write to {CUSTOMER} about the audit."),
        )
        for row in lab.venture.store.all("SELECT id FROM orders WHERE delivered_at IS NULL"):
            lab.cli("orders", "--delivered", row["id"])
    _build_the_site(lab)
    _leave_things_waiting(lab)
    observer.observe(lab.venture)
    return lab


def _find_a_buyer(lab, post):
    pitch = "Hello, I found eleven broken links on your pricing pages. I can list each with a fix, for nine dollars."
    lab.wake(
        call("write", path="notes.md", content="The audit found 11 broken links."),
        act("decision", chose="Sell link audits to small firms", because="Faults are easy to show.", rejected="Logos"),
        act("claim", statement="The audit found 11 broken links.", evidence="file:notes.md", quote="11 broken links"),
        act("mail.send", to=CUSTOMER, subject="Broken links on your pricing pages", body=pitch),
        finish("Picked an offer, and wrote to a first buyer.", "Wait for the answer."),
    )
    commands.approve(lab.venture, requests.pending(lab.venture)[0].id)
    post.deliver(post.reply(post.sent[-1], CUSTOMER_SAYS))
    post.deliver(post.compose("stranger@other.example", "Do you check sitemaps?", "We have a large one."))
    intake.catch_up(lab.venture)
    lab.act("claim", statement=f"I wrote to {CUSTOMER}.", evidence=f"mail:{CUSTOMER}")
    lab.act("claim", statement="A stranger wrote.", evidence="reply:stranger@other.example", stage="signal")
    lab.act("claim", statement="I wrote to sales@other.example.", evidence="mail:sales@other.example")
    lab.act("claim", statement=f"They said: {CUSTOMER_SAYS} {MARKUP}")
    commands.tell(lab.venture, "Try bookkeepers before dentists.")


def _build_the_site(lab):
    site = lab.venture.folder.workspace / "site"
    (site / "css").mkdir(parents=True)
    (site / "css/site.css").write_text(STYLE)
    (site / "site.js").write_text('document.getElementById("script").textContent = "Its script ran."')
    (site / "README.md").write_text(f"# The site\n\n{MARKUP}")
    task = owner_commands.add(
        lab.venture, "Build the landing page", "builder", details="One page, with the **price**."
    ).id
    for round_, words in enumerate(("We check your site.", "A list with a fix for each, for 9 dollars.")):
        (site / "index.html").write_text(PAGE.format(words))
        lab.act("task.submit", agent="builder", id=task, summary="The page is built.", files=["site"])
        lab.act("task.pass", id=task, notes="It reads well on a phone.")
        if not round_:
            commands.reject(lab.venture, requests.pending(lab.venture)[-1].id, "State the price.")
    changes.add(lab.venture, "Compare three rivals' prices", "researcher", by="lead")
    changes.add(lab.venture, "Add a sample report", "builder", by="lead", after=[task])


def _leave_things_waiting(lab):
    body = "Hello,\n\nYour contact page links to a form that no longer loads.\nShall I send the other faults I saw?"
    lab.act("mail.send", to="office@books.example", subject="Your contact form is down", body=body)
    lab.act("request.funds", amount="12.5", purpose="A domain for the shop, so that mail is trusted.")
    book_commands.owe(lab.venture, "Domain renewal", "12", str(lab.venture.today() + timedelta(days=200)))
    statement = lab.root / "bank.csv"
    statement.write_text(f"Date,Description,Amount\n{lab.venture.today()},Card payment: hosting,-4.00\n")
    lab.cli("books", "import", statement)
