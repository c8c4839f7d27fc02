import json
from datetime import timedelta
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from solvent.models.usage import Usage
from solvent.rehearsal.operators import diligent
from solvent.rehearsal.operators.player import script
from solvent.runtime.wiring import open_venture
from tests.lab import MODEL_KEY, act, finish, shell


def billed(lab):
    return Decimal(3 * lab.model.billed.prompt + 15 * lab.model.billed.output) / 1_000_000


def test_it_runs_the_owners_model_mission_and_skills_and_leaves_the_venture_and_its_secrets_alone(make_lab, tmp_path):
    lab = make_lab(secrets={"BANK_KEY": "own-bank-secret-123"}, mission="Sell umbrellas.", key=MODEL_KEY).launch()
    for name, text in {"skills/pitch/SKILL.md": "Be brief.", "MEMORY.md": "A real customer."}.items():
        (lab.root / "workspace" / name).parent.mkdir(exist_ok=True)
        (lab.root / "workspace" / name).write_text(text)
    lab.play(shell("cat skills/pitch/SKILL.md MEMORY.md"))
    head = lab.venture.log.head()
    printed = lab.cli("rehearse", tmp_path / "out", "--cap", "1", "--days", "1").stdout
    assert printed.startswith("Cap: 1.00 USD of REAL money")
    assert "Sell umbrellas." in lab.model.seen[0].system
    assert lab.model.seen[1].last == "Be brief."
    assert lab.venture.log.head() == head
    kept = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert MODEL_KEY.encode() not in kept
    assert b"own-bank-secret" not in kept


def test_the_cap_holds_over_all_seeds_and_settings_though_every_reply_is_as_long_as_it_may_be(lab, tmp_path):
    def greedy(seen):
        return shell(f"echo {seen.number}").but(usage=Usage(seen.size // 4, 0, 0, seen.max_output_tokens))

    lab.model.script = greedy
    found = lab.json("rehearse", tmp_path / "out", "--cap", "1", "--seeds", "2", "--vary", "money.budget=500")
    assert Decimal("0.7") < billed(lab) == Decimal(found["spent"]) <= 1
    assert [(run["capped"], run["days"]) for run in found["runs"]] == [(True, 0)] * 4


def test_the_cap_binds_the_closing_shift_too(make_lab, tmp_path):
    lab = make_lab('policy = { "venture.end" = "allow" }\nmoney.reserve_percent = 50')
    lab.play(act("venture.end", reason="Enough."))
    first = lab.model.script
    lab.model.script = lambda seen: first(seen).but(usage=Usage(seen.size // 4, 0, 0, seen.max_output_tokens))
    lab.json("rehearse", tmp_path / "out", "--cap", "0.2", "--days", "1")
    assert "closing shift" in lab.model.seen[-1].brief
    assert billed(lab) <= Decimal("0.2")


def test_settings_are_compared_side_by_side_with_their_spread_and_a_plot(lab, tmp_path):
    lab.model.script = script(diligent.shift)
    change = "agents.operator.schedule=every 12h"
    printed = lab.cli("rehearse", tmp_path / "out", "--cap", 8, "--days", 3, "--seeds", 2, "--vary", change).stdout
    rows = {line.partition("  ")[0]: line.split("  ")[1:] for line in printed.splitlines()}
    assert [cell.strip() for cell in rows["Days to first contact"] if cell] == ["2", "never"]
    assert f"Setting 2: {change}" in printed
    plot = ElementTree.parse(tmp_path / "out/profit.svg").getroot()
    assert "SIMULATED" in "".join(plot.itertext())
    assert len(plot.findall("{*}polyline")) == 4


def test_a_model_that_does_not_answer_is_an_error_and_not_a_week_without_sales(lab, tmp_path):
    lab.model.key = "another-key"
    assert "1 run ended early" in lab.refused("rehearse", tmp_path / "out", "--cap", "1")
    with open_venture(tmp_path / "out/setting-1-seed-1") as run:
        assert run.now() - run.launched_at == timedelta(hours=1)


def test_with_json_the_cap_is_still_stated_and_the_output_is_one_document(lab, tmp_path):
    lab.play(finish())
    result = lab.cli("rehearse", tmp_path / "out", "--cap", "2", "--days", "1", "--json")
    assert result.stderr.startswith("Cap: 2.00 USD of REAL money")
    assert json.loads(result.stdout)["simulated"] is True


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--cap", "0"], "is not an amount"),
        (["--cap", "1", "--vary", "faster"], "is not KEY=VALUE"),
        (["--cap", "1", "--vary", "money.daily_limt=2"], "daily_limit"),
        (["--cap", "1", "--vary", "venture.currency=EUR"], "cannot change the currency"),
        (["--cap", "1", "--vary", "models.main.key=OTHER_KEY"], "OTHER_KEY is not set"),
        (["--cap", "1", "--vary", "policy.mail.snd=allow"], "mail.send"),
        (["--cap", "1", "--vary", "server.public_url=https://own.example"], "would change nothing"),
        (["--cap", "1", "--vary", 'models.main={api="openclaw", daily_tokens=9, daily_calls=9}'], "no cap can bound"),
    ],
)
def test_a_mistake_is_found_before_anything_is_spent(lab, tmp_path, words, cause):
    assert cause in lab.refused("rehearse", tmp_path / "out", *words)
    assert lab.model.count == 0
