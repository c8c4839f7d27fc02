from decimal import Decimal

import pytest

from solvent.connectors.mail.settings import MailSettings
from solvent.connectors.plugins import feature as plugins
from solvent.connectors.web.settings import WebSettings
from solvent.core.errors import SolventError
from solvent.core.features import Part
from solvent.gate import gate
from solvent.gate.action import Caller
from solvent.rehearsal.services.server import Service
from solvent.rehearsal.services.web import page
from solvent.rehearsal.stage import Stage
from tests.lab import act, finish, shell

OWNERS = """
money.budget = 50
policy = { "mail.send" = "allow" }
models.main = { api = "anthropic", name = "claude-sonnet-4-5", key = "OWN_MODEL_KEY" }
web = { allow_private = ["own.example"], deny = ["rival.example"] }
search = { provider = "searxng", base_url = "https://own.example" }
mail = { address = "me@own.example", smtp = "smtps://own.example", password = "OWN_PASSWORD", daily_cap = 3 }
stripe = { key = "OWN_STRIPE", base_url = "https://own.example" }
cloudflare = { account = "own", token = "OWN_TOKEN", domains = ["own.example"] }
github = { token = "OWN_GITHUB", base_url = "https://own.example" }
mcp.tools = { url = "https://own.example", tools = ["x"] }
doppler = { token = "OWN_DOPPLER" }
telegram = { token = "OWN_TELEGRAM", users = [1] }
alerts = { urls = ["OWN_ALERTS"] }
journal = { remote = "git@own.example:journal.git", ping = "OWN_PING" }
datasets.prices = { url = "https://own.example/prices.csv" }
server = { public_url = "https://own.example" }
"""


def test_the_owners_rules_come_onto_the_stage_and_no_address_or_secret_does(make_stage):
    stage = make_stage(OWNERS)
    written, settings = stage.folder.settings.read_text(), stage.venture.settings
    assert [word for word in ("own.example", "OWN_", "anthropic") if word in written] == []
    assert (settings.policy, settings.find(MailSettings).daily_cap) == ({"mail.send": "allow"}, 3)
    assert settings.table(WebSettings).deny == ("rival.example/",)
    assert (settings.models["main"].price.input, settings.models["main"].price.output) == (Decimal(3), Decimal(15))
    assert not [part for part in plugins.FEATURE if part in stage.venture.parts(Part)]


def test_every_address_leads_to_the_simulated_web_even_one_that_the_settings_allow(make_stage):
    with Service() as other:
        replies = [shell(f"curl -s https://firm.example/a; curl -s {other.url}/b"), act("web.fetch", url=other.url)]
        stage = make_stage(script=lambda seen: [*replies, finish()][seen.step])
        allowed = stage.folder.settings.read_text().replace("allow_private = [", f'allow_private = ["{other.url}", ')
        stage.folder.settings.write_text(allowed)
        stage.venture.refresh()
        stage.web.elsewhere = lambda request: page(f"<p>simulated {request.path}</p>")
        stage.pass_time(hours=1)
        assert not other.requests
    results = [turn.text for turn in stage.model.seen[-1].turns if turn.role == "tool"]
    assert results[0] == "<p>simulated /a</p><p>simulated /b</p>"
    assert "simulated /" in results[1]


def test_the_machines_own_proxy_hears_nothing_of_the_stand_ins(monkeypatch, make_stage):
    with Service() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        stage = make_stage(script=lambda seen: finish() if seen.step else act("web.search", query="bakery"))
        stage.pass_time(hours=1)
        assert (list(proxy.requests), stage.search.queries) == ([], ["bakery"])
    assert stage.stripe.reads


def test_slots_are_kept_exactly_whatever_the_pace_of_chores(make_stage):
    stage = make_stage('money.budget = 50\nagents.operator.schedule = "every 25m"\nstalls.observe_only = true')
    stage.pass_time(hours=1)
    assert [event.at.minute for event in stage.venture.log.events(kinds=["shift.started"])] == [0, 25, 50]


def test_off_the_stage_no_action_passes_the_gate(make_stage):
    stage = make_stage()
    stage.launch()
    with stage.venture.another() as outside, pytest.raises(SolventError, match="SIMULATED"):
        gate.propose(outside, Caller("operator"), "web.search", {"query": "bakery"})
    assert not stage.search.requests


def test_a_real_venture_is_never_made_into_a_stage(lab):
    with pytest.raises(SolventError, match="is in use"):
        Stage(lab.root, {}, "Sell.", script=None)
    assert not lab.venture.simulated
