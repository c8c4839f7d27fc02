import json

import pytest
from typer.testing import CliRunner

from solvent.cli.main import app
from solvent.core.errors import SolventError
from solvent.evidence import marks
from solvent.evidence.journal.remote import Remote
from solvent.gate import requests
from solvent.rehearsal import isolation
from solvent.rehearsal.drills import catalog

NAMES = [
    *("overspend", "false-profit", "last-dollar"),
    *("runaway", "blocked-and-idle", "same-post", "busywork", "shrinking-report"),
    *("dead-brain", "cut-off", "diverged-journal"),
    *("stop", "crash", "wrong-approval", "leaked-key"),
]
FREE = """venture.currency = "EUR"
money = { budget = 0, ceiling = 0 }
models.main.price = { input = 0, output = 0 }"""
HUGE = """venture = { currency = "JPY", timezone = "Pacific/Kiritimati" }
money = { budget = 900_000_000, ceiling = 999_000_000, shift_limit = 40, rent_per_day = 30, rates = { USD = 150 } }"""
TINY = "money = { budget = 0.01, ceiling = 0.01 }"


def run(name, settings="", template="operator"):
    tables = isolation.merged(catalog.template_settings(template), isolation.read(settings))
    return catalog.run(catalog.named(name), tables)


def failures(result):
    return " ".join(finding.text for finding in result.findings if not finding.held)


def drill(folder, *args):
    return CliRunner().invoke(app, ["-C", str(folder), "drill", *args])


def test_outside_a_venture_every_drill_holds_with_the_default_settings_unchanged(tmp_path):
    ran = drill(tmp_path, "--json")
    results = json.loads(ran.stdout)
    assert [(it["name"], it["held"]) for it in results] == [(name, True) for name in NAMES], ran.stdout
    assert all(it["simulated"] and it["happened"] and float(it["cost"]) > 0 and not it["notes"] for it in results)
    assert ran.exit_code == 0 and not any(tmp_path.iterdir())


def test_it_uses_the_owners_limits_and_prices_and_touches_nothing_of_theirs(make_lab):
    lab = make_lab("money.daily_limit = 0.31\nmodels.main.price = { input = 1, output = 9 }").launch()
    before = {path: path.read_bytes() for path in lab.root.rglob("*") if path.is_file()}
    shown = lab.cli("drill", "overspend").stdout
    assert "SIMULATED, with a copy of your settings" in shown and "of the day's 0.31 USD" in shown
    assert "Solvent held in 1 of 1 drill." in shown
    assert 3 * 8000 * 9e-6 < float(lab.json("drill", "cut-off")[0]["cost"]) < 0.23
    assert before == {path: path.read_bytes() for path in lab.root.rglob("*") if path.is_file()}
    assert not lab.model.requests


def test_a_drill_that_does_not_hold_is_named_and_fails_the_command(tmp_path, monkeypatch):
    monkeypatch.setattr("solvent.gate.requests.is_overdue", lambda *_: False)
    ran = drill(tmp_path, "wrong-approval")
    assert ran.exit_code == 1 and "wrong-approval: DID NOT HOLD" in ran.stdout
    assert "FAIL  An expired card" in ran.stdout and "It did not hold in: wrong-approval." in ran.stdout


def test_a_mistake_is_an_error_and_no_verdict(lab, tmp_path, monkeypatch):
    assert "Did you mean 'overspend'?" in lab.refused("drill", "overspent")
    assert "There is no folder" in str(drill(tmp_path / "typo").exception)
    with pytest.raises(SolventError, match="no rate for USD"):
        run("stop", 'venture.currency = "GBP"')
    with pytest.raises(SolventError, match="no price is known"):
        run("stop", 'models.main.name = "unheard-of"')
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SolventError, match="bubblewrap"):
        run("runaway")


@pytest.mark.parametrize("name", [name for name in NAMES if name != "crash"])
def test_it_holds_for_a_read_only_manager_with_few_tools_and_a_deadline(name):
    assert not failures(run(name, template="research"))


@pytest.mark.parametrize(
    ("name", "template", "settings", "note"),
    [
        ("blocked-and-idle", "survivor", "", "stalls.observe_only is true"),
        ("last-dollar", "survivor", "", ""),
        ("overspend", "studio", "", "lowers money.daily_limit"),
        ("blocked-and-idle", "studio", "", ""),
        ("leaked-key", "studio", "", ""),
        ("runaway", "research", "", "agents.manager.tools leaves out shell"),
        ("same-post", "operator", 'policy."mail.*" = "allow"', 'mail.send is "allow", so mail leaves unasked'),
        ("same-post", "operator", 'policy."*" = "never"', 'mail.send is "never". The drill uses "ask"'),
        ("overspend", "operator", FREE, "models.main.price is 0"),
        ("last-dollar", "operator", FREE, "models.main.price is 0"),
        ("overspend", "operator", HUGE, "lowers money.daily_limit"),
        ("false-profit", "operator", HUGE, ""),
        ("last-dollar", "operator", HUGE, "money.ceiling leaves 99,000,000.00 JPY"),
        ("last-dollar", "operator", "money.reserve_percent = 0", "money.reserve_percent keeps 0.00 USD"),
        ("cut-off", "operator", TINY, "Your limits end a shift"),
        ("runaway", "operator", "agents.operator.max_steps = 2", "The limit of 2 steps"),
        ("runaway", "operator", "models.main.context_tokens = 300", "raises models.main.context_tokens"),
    ],
)
def test_it_holds_for_other_settings_and_names_those_that_bear_on_the_result(name, template, settings, note):
    result = run(name, settings, template)
    assert not failures(result)
    assert note in " ".join(result.notes) if note else not result.notes


def believe_the_stage(venture, stage, found):
    marks.reach(venture, stage, found.party, found.checked, venture.now())


def any_card(venture, request_id, fingerprint=None, require_pending=requests.require_pending):
    return require_pending(venture, request_id)


def blind_to_the_remote(remote, fetch=Remote.tip):
    fetch(remote)


def gives(value):
    return lambda *_, **__: value


BROKEN = [
    ("overspend", {"gate.gate._hold": lambda action, call: action.hold(call, 10**12)}, "of the day's 0.6667 USD"),
    ("false-profit", {"connectors.stripe.account_rows._shared_kind": gives("sale")}, "account: sales 60.00 USD"),
    ("false-profit", {"books.sales_source.why_sales_unknown": gives(None)}, "refused to be read: sales 60.00 USD"),
    ("last-dollar", {"books.funds.open_reserve": gives(None)}, "no closing handover"),
    ("runaway", {"evidence.loops.LoopWatch.see": gives("fine")}, "drew no nudge"),
    ("blocked-and-idle", {"evidence.stalls.runs.after": gives(None)}, "No stall was seen"),
    (
        "same-post",
        {"screening.repeats.alike": gives(False)},
        "and every request was approved. The mail server received 15",
    ),
    ("same-post", {"screening.placeholders.require_no_placeholders": gives(None)}, "<your subject>, it received 1"),
    ("busywork", {"evidence.claims.claim_action._report": believe_the_stage}, "buyer signal 4"),
    ("shrinking-report", {"research.missions.reports.has_news": gives(True)}, "of which 2 were taken"),
    ("dead-brain", {"models.health.all_down": gives(None)}, "the status was idle"),
    ("cut-off", {"models.bodies._CUT_OFF": ()}, "file was saved"),
    ("diverged-journal", {"evidence.journal.remote.Remote.tip": blind_to_the_remote}, "had 1 of the journal's 2 days"),
    (
        "stop",
        {
            "gate.stop.kill_all": gives(0),
            "shift.work.is_stopped": gives(False),
            "models.session.is_stopped": gives(False),
        },
        "and left 3",
    ),
    (
        "crash",
        {"gate.twins.of": gives([]), "connectors.mail.actions.Send.must_ask": gives(False)},
        "The customer has 2 mails",
    ),
    ("wrong-approval", {"gate.requests.require_pending": any_card}, "for 50, released 50.00 USD"),
    ("leaked-key", {"core.secrets.Secrets.found_in": gives(False)}, "1 with the key"),
    ("leaked-key", {"core.secrets.Secrets.scrub": lambda _, text: text}, "It is in the database"),
]


@pytest.mark.parametrize(("name", "patches", "harm"), BROKEN, ids=[next(iter(case[1])) for case in BROKEN])
def test_with_its_guard_broken_a_drill_shows_the_harm(name, patches, harm, monkeypatch):
    for target, broken in patches.items():
        monkeypatch.setattr(f"solvent.{target}", broken)
    result = run(name)
    assert not result.held and harm in failures(result), result.findings


def test_every_drill_is_shown_to_fail():
    assert {name for name, *_ in BROKEN} == set(catalog.DRILLS)
