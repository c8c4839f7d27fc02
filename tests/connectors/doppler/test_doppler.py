from datetime import timedelta

import pytest

from solvent.connectors.doppler import feature as doppler
from solvent.gate.action import NotYet
from solvent.rehearsal.services.doppler import DopplerService
from solvent.rehearsal.services.search import SearchService
from solvent.rehearsal.services.server import Fault, Response
from tests.connectors import hooks
from tests.lab import MODEL_KEY
from tests.stored import holding


@pytest.fixture
def vault():
    with DopplerService({"SHOP_KEY": "first-value", "MODEL_KEY": "not-this-one"}) as service:
        yield service


def test_a_key_from_doppler_is_used_and_never_stored(make_lab, vault):
    with SearchService(lambda query: [("Echo", "https://a.test/", search.key)]) as search:
        vault.values |= search.secrets
        lab = make_lab(vault.settings() + search.settings(), secrets=vault.secrets)
        assert lab.act("web.search", query="plumbers").state == "done"
    assert lab.venture.secrets.get("MODEL_KEY") == MODEL_KEY
    assert not holding(lab, search.key) and not holding(lab, vault.token)
    assert len(vault.requests) == 1
    assert [check.result for check in hooks.checks(doppler.FEATURE, lab.venture, False)] == ["pass"]


def test_a_rotation_arrives_an_outage_is_ridden_out_and_a_revoked_token_is_not(make_lab, vault):
    lab = make_lab(vault.settings(), secrets=vault.secrets)

    def later():
        lab.clock.advance(timedelta(minutes=11))
        return lab.venture.secrets.get("SHOP_KEY")

    vault.faults += [Fault(Response(503)), Fault("hang up")]
    assert later() == "first-value"
    vault.values["SHOP_KEY"] = "second-value"
    assert later() == "second-value"
    vault.faults.append(Fault(Response(503)))
    assert later() == "second-value"
    vault.token = "another"
    with pytest.raises(NotYet, match="Doppler answered 401"):
        later()


def test_status_and_stop_never_wait_for_doppler(make_lab, vault):
    lab = make_lab(vault.settings(), secrets=vault.secrets).launch()
    vault.requests.clear()
    lab.cli("status")
    lab.cli("stop")
    assert not vault.requests


def test_without_its_token_doppler_is_named_as_missing(make_lab, vault):
    lab = make_lab(vault.settings())
    assert lab.venture.secrets.get("SHOP_KEY") is None
    assert "DOPPLER_TOKEN" in " ".join(hooks.missing(doppler.FEATURE, lab.venture))
