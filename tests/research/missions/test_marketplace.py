"""The research template from end to end, over a generated pay-to-rank marketplace."""

import random
import re
from collections import Counter
from fractions import Fraction

from fastapi import FastAPI
from fastapi.testclient import TestClient

from solvent.ops import new_venture
from solvent.team.workers.api import make_router
from tests.lab import act, finish

CATEGORIES = {"AI": 40, "Crypto": 3, "Design": 90, "Developer tools": 200, "Finance": 1, "Marketing": 25}
"""Clicks for ten dollars."""
TOTALS = """
    WITH ranked AS (SELECT bid, row_number() OVER (ORDER BY bid DESC) AS place, count(*) OVER () AS listed FROM market)
    SELECT count(*), sum(bid), sum(bid) FILTER (place <= 0.01 * listed) / sum(bid) FROM ranked"""
PER_CLICK = "SELECT category, sum(bid) / sum(clicks) FROM market GROUP BY 1 ORDER BY 1"


def marketplace():
    chance = random.Random(6)
    for number in range(1140):
        category, cents = chance.choice(list(CATEGORIES)), round(1500 * chance.paretovariate(0.95))
        yield f"Company {number}", category, cents, round(cents / 1000 * CATEGORIES[category] * chance.uniform(0.5, 2))


def answer_to(seen, number):
    (text,) = [turn.text for turn in seen.turns if turn.text.startswith(f"[query {number}]")]
    return [row.split(" | ") for row in text.splitlines()[3:-1]]


def report(seen):
    """The scripted manager knows no figure but those that its queries gave."""
    ((companies, total, share),) = answer_to(seen, 1)
    rows = [f"| {category} | ${float(cost):,.4f} |" for category, cost in answer_to(seen, 2)]
    return "\n".join(
        [
            f"# The market\n\n{int(companies):,} companies bid ${float(total):,.2f} in all. "
            f"The top 1% paid {float(share):.2%} of it [query 1].\n\nCost per click [query 2]:\n",
            "| Category | Cost |\n|---|---|",
            *rows,
            "\nWhat came of the clicks is UNKNOWN.",
        ]
    )


def test_a_mission_over_1140_companies_ends_in_a_report_that_matches_an_independent_calculation(make_lab, saved):
    lab, listings = make_lab(), list(marketplace())
    model = lab.venture.settings.models["main"]
    settings = new_venture.settings_text("research", new_venture.Answers("Market", model=model))
    lab.venture.folder.settings.write_text(f'{settings}\n[memory]\nmodel = "none"\n')
    lab.venture.refresh()
    rows = [f'{name},{category},"${cents / 100:,.2f}",{clicks}' for name, category, cents, clicks in listings]
    lab.cli("dataset", "add", "market", saved("\r\n".join(["Listings", "Company,Category,Bid,Clicks", *rows])))

    asking = act("dataset.query", sql=TOTALS), act("dataset.query", sql=PER_CLICK)
    lab.play(*asking, lambda seen: act("mission.report", text=report(seen)), finish())
    lab.pass_time(hours=3)
    assert lab.model.count == 4

    token = lab.json("token", "--worker", "researcher")["token"]
    (app := FastAPI()).include_router(make_router([lab.venture]))
    with TestClient(app, headers={"Authorization": f"Bearer {token}"}) as inbox:
        task = inbox.post("/api/inbox/claim").json()
        assert "publicly credited" in task["title"]
        sent = {"lease": task["lease"], "result": "No company credits it with a sale."}
        assert inbox.post(f"/api/inbox/{task['id']}/result", json=sent).status_code == 200
    lab.play(
        act("mission.answer", question=1, answer="UNKNOWN: none was found."),
        *asking,
        lambda seen: act("mission.end", why="Answered.", text=report(seen).replace("| AI | $", "| AI | $1")),
        lambda seen: act("mission.end", why="Answered.", text=f"{report(seen)} The researcher found no credit."),
    )
    lab.pass_time(minutes=5)

    final = lab.json("mission", "report")
    assert (final["id"], final["final"], final["faults"]) == (2, True, [])
    assert [it["state"] for it in lab.json("mission")["decisions"]] == ["applied", "applied", "refused", "applied"]
    assert lab.json("status")["state"] == "ended"
    assert lab.cli("verify").exit_code == 0

    def figure(pattern):
        return Fraction(re.search(pattern, final["text"])[1].replace(",", ""))

    bids, paid, clicked = sorted(cents for _, _, cents, _ in listings), Counter(), Counter()
    for _, category, cents, clicks in listings:
        paid[category] += cents
        clicked[category] += clicks
    assert figure(r"([\d,]+) companies") == 1140
    assert figure(r"bid \$([\d,.]+) in all") == Fraction(sum(bids), 100)
    assert figure(r"paid ([\d.]+)%") == round(Fraction(100 * sum(bids[-11:]), sum(bids)), 2)
    for category in CATEGORIES:
        assert figure(rf"{category} \| \$([\d,.]+)") == round(Fraction(paid[category], 100 * clicked[category]), 4)
