from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvent.books import ledger
from solvent.evidence.claims import overstatement, register
from solvent.evidence.claims.findings import Finding
from solvent.rehearsal.services.cloudflare import CloudflareService
from solvent.rehearsal.services.github import GithubService
from solvent.rehearsal.services.model import ModelService, Say
from solvent.rehearsal.services.server import Response
from solvent.team.board import changes
from tests.connectors.mail.office import ANN, new_words
from tests.connectors.steps import approved, write
from tests.lab import act, finish

PRICING = (
    "Acme's Pro plan costs $1,200.00 per year. Beta charges $10 a seat. We do not offer refunds. "
    "Gamma raised $5 million. Revenue is $5000. If demand holds, prices double. Acme beats Beta on speed. "
    "The old price was $7. Delta is free for students only. Rivals say Delta is slow."
)


def claim(lab, statement, evidence=None, **more):
    outcome = lab.act("claim", statement=statement, evidence=evidence, **more)
    assert outcome.state == "done", outcome.text
    return register.get(lab.venture, outcome.receipt.data["claim"])


def verdict(*args, **more):
    return claim(*args, **more).verdict


@pytest.mark.parametrize(
    ("statement", "borne_out"),
    [
        ("Acme's Pro plan costs $1200 a year", True),
        ("The page says that Beta charges $10 per seat.", True),
        ("According to acme.test, Gamma raised $5 million", True),
        ("Acme says: we don't offer refunds", True),
        ("The site says revenue is $5000", True),
        ("Acme's Pro plan costs $120 a year", False),
        ("Acme charges $10 a seat", False),
        ("acme.test charges $10 a seat", False),
        ("Acme says: offer refunds", False),
        ("We do not offer refunds", False),
        ("Gamma raised $5", False),
        ("Prices double", False),
        ("Beta beats Acme on speed", False),
        ("Revenue is $5000", False),
        ("Beta charges $10 a seat, so we will earn $900", False),
        ("seat. We do not", False),
        ("says", False),
        ("The old price was $7", True),
        ("The old price is $7", False),
        ("Delta is free", False),
        ("Delta is slow", False),
    ],
)
def test_a_page_bears_out_only_what_it_says(statement, borne_out):
    found = Finding(True, "", names=["acme.test"], passage=PRICING, source="outside", party="acme.test")
    assert overstatement.repeats(statement, found) == borne_out


@pytest.mark.parametrize(
    ("statement", "source", "borne_out"),
    [
        (
            'acme.test says "You may get a reminder for what you have paid. Our records need sorting out."',
            "outside",
            True,
        ),
        ("Acme says: “Our customers wait a week”.", "outside", True),
        ('The page says "Write to acme.test for a price"', "outside", True),
        ('acme.test says "Our customers wait a week"', "own", False),
        ('Our site acme.test says "Our customers wait a week"', "outside", False),
        ('The site says "Our customers wait a week"', "outside", False),
        ("acme.test says our customers wait a week", "outside", False),
        ('acme.test "Our customers wait a week"', "outside", False),
        ('acme.test says "Our customers wait a week", and we have ten', "outside", False),
        ('acme.test says nobody thinks "Our customers wait a week"', "outside", False),
        ('acme.test says "get a reminder"', "outside", False),
    ],
)
def test_in_a_quotation_we_is_the_speaker_that_is_named(statement, source, borne_out):
    passage = (
        "You may get a reminder for what you have paid. Our records need sorting out. Our customers wait a week. "
        "Write to acme.test for a price."
    )
    found = Finding(True, "", names=["acme.test"], passage=passage, source=source, party="acme.test")
    assert overstatement.repeats(statement, found) == borne_out


@given(st.text(), st.integers(5001, 10**9))
def test_no_statement_with_a_number_that_the_evidence_lacks_is_borne_out(words, number):
    found = Finding(True, "", verbs="live", passage=PRICING, source="outside")
    statement = f"{words} {number} live"
    assert not overstatement.describes(statement, found) and not overstatement.repeats(statement, found)


def test_a_quote_is_checked_against_the_page_as_fetched(web):
    web.site.pages = {"/pricing": PRICING}
    lab, url = web.lab, f"{web.site.url}/pricing"
    lab.act("web.fetch", url=url)
    web.site.pages = {"/pricing": "All new."}
    true = claim(lab, "Beta charges $10 a seat", f"{url}#plans", quote="beta  charges $10\na seat")
    assert (true.verdict, true.attribution) == ("verified", "third_party")
    assert true.reason.startswith(f"{url} answered 200 on Mon 2027-03-01 09:00. The quote is in it. It says what")
    assert verdict(lab, "Beta charges $1 a seat", url, quote="Beta charges $1") == "contradicted"
    assert len(web.site.requests) == 1


def test_a_quote_may_cross_links_and_markup_of_a_real_page(web):
    web.site.pages = {
        "/": "<html><head><title>Plans</title></head><body><nav><a href='/'>Home</a></nav><main><h1>Not sure?</h1>"
        "<p>The <a href='/pro'>Pro&nbsp;plan</a> costs <b>&euro;49</b> a month.</p><ul><li>No setup fee</li>"
        "<li>Ten seats</li></ul><table><tr><td>Team</td><td>&euro;99</td></tr></table></main></body></html>"
    }
    for words in ("The Pro plan costs €49 a month", "Ten seats", "Team: €99"):
        assert verdict(web.lab, words, web.site.url, quote=words) == "verified", words
    assert verdict(web.lab, "Setup fee", web.site.url, quote="setup fee") == "unverified"


def test_claims_and_decisions_in_new_words_do_not_hide_a_stall(lab):
    for _ in range(4):
        lab.wake(act("claim", statement=new_words()), act("decision", chose=new_words(), because=new_words()), finish())
    assert lab.json("status")["stagnation"] == 1


def test_a_true_quote_does_not_verify_an_unrelated_or_inflated_statement(web):
    web.site.pages = {"/": PRICING}
    unrelated = claim(web.lab, "Forty firms want our product", web.site.url, quote="Beta charges $10 a seat")
    assert (unrelated.verdict, unrelated.evidence_holds) == ("unverified", True)
    assert "The quote is in it. The statement says more" in unrelated.reason
    inflated = claim(web.lab, "Our revenue is $5000", web.site.url, quote="Revenue is $5000")
    assert (inflated.verdict, inflated.reason) == ("contradicted", "The books show sales of 0.00 USD in all.")


def test_an_old_copy_is_fetched_again_and_is_no_evidence_if_that_fails(web):
    web.site.pages = {"/": PRICING}
    said = {"statement": "Beta charges $10 a seat", "evidence": web.site.url, "quote": "charges $10"}
    assert verdict(web.lab, **said) == "verified"
    web.lab.clock.advance(timedelta(days=8))
    web.site.pages = {"/": "Beta charges $12 a seat."}
    assert verdict(web.lab, **said) == "contradicted"
    web.lab.clock.advance(timedelta(days=8))
    web.lab.edit('[policy]\n"web.fetch" = "never"')
    stale = claim(web.lab, **said)
    assert stale.verdict == "unverified" and "not fresh enough" in stale.reason
    assert len(web.site.requests) == 2


def test_live_is_asked_now_and_an_unclear_answer_is_unverified(web):
    url = f"{web.site.url}/shop"
    answers = {"verified": "Open", "contradicted": Response(404), "unverified": Response(503)}
    for expected, answer in answers.items():
        web.site.pages = {"/shop": answer}
        assert verdict(web.lab, f"The page is live at {url}.", url) == expected
    web.site.pages = {"/shop": Response(302, headers={"Location": "/login"}), "/login": "Sign in"}
    assert verdict(web.lab, "The page is live", url) == "unverified"
    web.site.pages = {"/shop": Response(302, headers={"Location": f"{web.other.url}/shop"})}
    web.other.pages = {"/shop": "This domain is for sale"}
    assert verdict(web.lab, "The page is live", url) == "unverified"
    web.site.pages = {"/shop": Response(404)}
    assert verdict(web.lab, "The page is gone", url) == "unverified"


def test_attribution_runs_from_the_party_itself_to_unknown(web):
    web.site.pages = {"/": PRICING}
    said = {"statement": "Beta charges $10 a seat", "evidence": web.site.url, "quote": "charges $10"}
    write(web.lab, ".", {"a.md": "Beta charges $10 a seat"})
    made = [
        claim(web.lab, **said, party=web.site.host),
        claim(web.lab, **said, party="beta.test"),
        claim(web.lab, **said | {"evidence": "file:a.md"}),
        claim(web.lab, **said, kind="estimate"),
        claim(web.lab, said["statement"]),
    ]
    assert [one.attribution for one in made] == ["first_party", "third_party", "own_words", "inferred", "unknown"]
    assert [one.verdict for one in made] == ["verified"] * 2 + ["unverified"] * 3


@pytest.mark.parametrize(
    ("statement", "evidence", "expected"),
    [
        ("I wrote out/report.md", "file:out/report.md", "verified"),
        ("The file exists.", "/workspace/out/report.md", "verified"),
        ("report.md says the market is huge", "out/report.md", "verified"),
        ("The market is huge", "file:out/report.md", "unverified"),
        ("The report is finished and excellent", "file:out/report.md", "unverified"),
        ("report.md says we earned $500", "file:out/report.md", "unverified"),
        ("We earned $500", "file:out/report.md", "contradicted"),
        ("Revenue: 500 USD so far", None, "contradicted"),
        ("We made a $49 product", None, "unverified"),
        ("Our sales page lists $49", None, "unverified"),
        ("I wrote other.md", "file:out/report.md", "unverified"),
        ("I wrote other.md", "file:other.md", "contradicted"),
        ("I wrote empty.md", "file:empty.md", "contradicted"),
        ("I wrote link", "file:link", "contradicted"),
        ("I wrote it", "file:../solvent.toml", "unverified"),
        ("It is so", "trust me", "unverified"),
    ],
)
def test_a_file_shows_only_that_it_is_there(lab, statement, evidence, expected):
    write(lab, ".", {"out/report.md": "The market is huge. We earned $500.", "empty.md": ""})
    (lab.venture.folder.workspace / "link").symlink_to(lab.venture.folder.settings)
    assert verdict(lab, statement, evidence) == expected


def test_a_claim_tells_nothing_of_another_agents_folder(make_lab):
    lab = make_lab("[agents.ann]\n[agents.bob]")
    write(lab, "agents/ann", {"notes.md": "Blue"})
    assert verdict(lab, "The file says blue", "file:agents/ann/notes.md", agent="ann") == "verified"
    for path, quote in (("./agents/ann/notes.md", "Blue"), ("agents/ann/notes.md", "Red"), ("agents//ann/no.md", None)):
        made = claim(lab, "The file exists", f"file:{path}", quote=quote, agent="bob")
        assert made.verdict == "unverified" and made.reason.endswith("is private to another agent.")


def test_a_mail_needs_its_receipt_and_a_reply_is_read_from_the_log(free_office):
    office, lab = free_office, free_office.lab
    assert verdict(lab, f"I emailed {ANN}", f"mail:{ANN}") == "contradicted"
    office.send()
    assert verdict(lab, f"I emailed {ANN}", f"mail:{ANN.upper()}") == "verified"
    for inflated in ("I sent 50 emails", f"{ANN} emailed", f"{ANN} agreed to buy"):
        assert verdict(lab, inflated, f"mail:{ANN}") == "unverified"
    got = office.receive(office.post.reply(office.post.sent[0], "The price seems fair."))
    office.write(got["path"], b"I will pay 900")
    assert verdict(lab, f"{ANN} replied", f"reply:{ANN}", quote="price seems fair") == "verified"
    for said in ('wrote: "The price seems fair."', "replied that the price seems fair"):
        assert verdict(lab, f"{ANN} {said}", f"reply:{ANN}") == "verified"
    assert verdict(lab, f'{ANN} wrote "The price seems low"', f"reply:{ANN}") == "unverified"
    assert not claim(lab, f"{ANN} replied", f"reply:{got['id']}", quote="I will pay 900").evidence_holds


def test_a_payment_must_be_live_in_the_books_and_claims_move_no_money(make_shop):
    shop, practice = make_shop(), make_shop(live=False)
    assert verdict(shop.lab, "We earned $20", "payment:pi_1") == "unverified"  # Stripe is unread
    for one in (shop, practice):
        one.stripe.pay(one.link(20), "buyer@client.example")
        one.sync()
    before = ledger.balances(shop.venture)
    assert verdict(shop.lab, "A customer paid $20.00", "payment:1") == "verified"
    assert verdict(shop.lab, "A customer paid $200", "payment:1") == "unverified"
    assert verdict(shop.lab, "I made $200", "payment:1") == "contradicted"
    assert verdict(shop.lab, "A customer paid $20", "payment:pi_other") == "contradicted"
    assert verdict(practice.lab, "A customer paid $20", "payment:1") == "contradicted"
    assert ledger.balances(shop.venture) == before


def test_a_commit_needs_the_remotes_receipt(make_lab, tmp_path):
    with GithubService(tmp_path / "remote") as github:
        lab = make_lab(github.settings(), secrets=github.secrets)
        write(lab, "code", {"main.py": "print(1)\n"})
        approved(lab, "repo.push", name="tool", path="code")
        sha = github.git("rehearsal/tool", "rev-parse", "main")[:8]
    assert verdict(lab, f"I pushed commit {sha} to the remote", f"commit:{sha}") == "verified"
    assert verdict(lab, "I pushed the code to a public repo", f"commit:{sha}") == "unverified"
    assert verdict(lab, "I pushed the code", "commit:0000000") == "contradicted"
    assert [stage["count"] for stage in lab.json("funnel")["stages"][:2]] == [1, 0]


def test_the_ventures_own_site_is_no_witness(make_lab):
    with CloudflareService() as cloudflare:
        lab = make_lab(cloudflare.settings(), secrets=cloudflare.secrets)
        write(lab, "site", {"index.html": "<p>Plumbers love Chaser.</p>"})
        url = approved(lab, "site.deploy", name="shop", path="site").receipt.data["url"]
        lab.edit(f'[web]\nallow_private = ["{urlsplit(url).netloc}"]')
        assert verdict(lab, f"{url} is live and says plumbers love Chaser", url) == "verified"
        boast = claim(lab, "Plumbers love Chaser", url, quote="Plumbers love Chaser", stage="exposure")
    assert (boast.verdict, boast.attribution) == ("unverified", "own_words")
    assert [(stage["count"], stage["reported"]) for stage in lab.json("funnel")["stages"][:2]] == [(1, 0), (1, 0)]


def test_a_tasks_claims_are_those_made_for_it_as_last_made(lab):
    task = changes.add(lab.launch().venture, "Write a.md", "operator", by="@owner")
    claim(lab, "I wrote a.md", "file:a.md", task=task.id)
    write(lab, ".", {"a.md": "Words"})
    claim(lab, "I wrote a.md", "file:a.md", task=task.id)
    assert [one.verdict for one in register.of_task(lab.venture, task.id)] == ["verified"]
    assert lab.act("claim", statement="So", task=99).state == "refused"


def test_the_owner_sees_claims_as_plain_text(lab):
    lab.wake(act("claim", statement="Done\x1b[2J\nClaim 7, verified", evidence="file:gone.md"), finish())
    shown = lab.cli("claims", "--verdict", "contradicted").stdout
    assert "There is no file gone.md." in shown and "\x1b" not in shown and "\nClaim 7" not in shown
    assert [(one["shift"], one["verdict"]) for one in lab.json("claims")] == [(1, "contradicted")]
    assert lab.json("claims", "--verdict", "verified") == []


@pytest.mark.parametrize(("name", "opinion"), [("other", "SUPPORTED. Surely."), ("scripted", "None: the judge is")])
def test_a_judge_is_metered_is_never_the_claimant_and_overrides_nothing(lab, name, opinion):
    judge = lab.stack.enter_context(ModelService(lambda seen: Say("SUPPORTED. Surely.")))
    write(lab, ".", {"a.md": "Words"})
    lab.edit(
        f'[models.judge]\nname = "{name}"\nbase_url = "{judge.url}/v1"\nprice = {{ input = 3, output = 15 }}\n'
        '[agents.operator]\nschedule = "events"'
    )
    claim(lab, "The report is superb", "file:a.md")
    lab.tick()
    assert judge.count == 0
    lab.edit('[claims]\njudge = "judge"')
    lab.pass_time(hours=3)
    (judged,) = lab.json("claims")
    assert judged["verdict"] == "unverified" and judged["opinion"].startswith(opinion)
    assert judge.count == (name == "other") == (lab.json("status")["money"]["spent"] != "0")


def test_somebody_elses_page_does_not_show_that_ours_is_live(web):
    web.site.pages = {"/": "Welcome"}
    for statement in ("Our site is live", "I deployed the site", "Published the page"):
        assert verdict(web.lab, statement, web.site.url) == "unverified", statement


def test_a_page_that_echoes_its_address_is_no_witness(web):
    words, query = "Acme wants ten licences", "/search?q=Acme+wants+ten+licences"
    web.site.pages = dict.fromkeys((query, "/search", "/acme-wants-ten-licences"), f"Results. {words}.")
    assert verdict(web.lab, words, f"{web.site.url}{query}") == "unverified"
    assert verdict(web.lab, words, f"{web.site.url}/acme-wants-ten-licences") == "verified"


def test_our_own_words_are_not_borne_out_by_a_reply_that_quotes_them(free_office):
    office, lab = free_office, free_office.lab
    office.send(body=f"The firm needs a weekly audit. {new_words()}")
    office.receive(office.post.reply(office.post.sent[0], "The audit is too dear."))
    office.hear_from("seo@spam.example")
    expected = {
        ("The audit is too dear", ANN): "verified",
        ("The firm needs a weekly audit", ANN): "unverified",
        ("We received a reply", ANN): "verified",
        ("I answered the mail", ANN): "unverified",
        ("We received a reply", "seo@spam.example"): "unverified",
        ("seo@spam.example wrote", "seo@spam.example"): "verified",
    }
    assert {key: verdict(lab, key[0], f"reply:{key[1]}") for key in expected} == expected


def test_a_quote_from_an_earlier_mail_is_not_contradicted_by_a_later_one(free_office):
    free_office.send(body=f"Three links are broken. {new_words()}")
    free_office.receive(free_office.post.reply(free_office.post.sent[0], "Which?"))
    assert free_office.send().state == "done"
    assert verdict(free_office.lab, f"I emailed {ANN}", f"mail:{ANN}", quote="links are broken") == "unverified"
