import pytest

from solvent.connectors.web.search import feature as search
from solvent.core.errors import SolventError
from solvent.rehearsal.services.search import SearchService
from solvent.rehearsal.services.server import Fault, Response
from tests.connectors import hooks

PRICES = {"brave": "0.005", "tavily": "0.008", "firecrawl": "0.013", "searxng": "0"}


def find(query):
    hits = [(f"<strong>{query}</strong> &amp; more", f"https://site{n}.test/", "About " * 200) for n in range(30)]
    return [] if query == "nothing" else hits


@pytest.fixture
def service():
    with SearchService(find) as service:
        yield service


@pytest.mark.parametrize("provider", PRICES)
def test_each_provider_gives_bounded_untrusted_results_and_is_metered(make_lab, service, provider):
    lab = make_lab(service.settings(provider) + '[web]\ndeny = ["site1.test"]', secrets=service.secrets)
    text = lab.act("web.search", query="tax & café").text
    assert text.startswith("<untrusted>\ntax & café & more\nhttps://site0.test/\nAbout")
    assert "site1.test" not in text and len(text) < 3500
    assert float(lab.json("status")["money"]["spent"]) == float(PRICES[provider])
    assert lab.act("web.search", query="nothing").text == "Nothing was found."


def test_a_search_that_cannot_be_held_or_holds_a_key_is_not_sent(make_lab, service):
    lab = make_lab(service.settings() + "price = 500", secrets=service.secrets)
    assert "could cost" in lab.act("web.search", query="plumbers").text
    assert "GitHub token" in lab.act("web.search", query="ghp_" + "a1" * 18).text
    assert not service.requests


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Response(403), "search.formats"),
        (Response.json({"results": [], "unresponsive_engines": [["one", "timeout"]]}), "engines did not answer"),
    ],
)
def test_searxngs_failures_are_not_taken_for_no_results(make_lab, service, answer, said):
    lab = make_lab(service.settings("searxng"), secrets=service.secrets)
    service.faults.append(Fault(answer))
    outcome = lab.act("web.search", query="plumbers")
    assert outcome.state == "failed" and said in outcome.text


def test_after_launch_doctors_search_is_in_the_books(make_lab, service):
    lab = make_lab(service.settings(), secrets=service.secrets).launch()
    service.faults.append(Fault(Response(401)))
    results = [check.result for _ in range(2) for check in hooks.checks(search.FEATURE, lab.venture, True)]
    assert (results, lab.spent()) == (["fail", "pass"], 5000)
    lab.edit('[policy]\n"web.search" = "ask"')
    assert [check.result for check in hooks.checks(search.FEATURE, lab.venture, True)] == ["n/a"]
    assert not lab.json("requests")


def test_what_is_missing_shows_before_launch_and_doctor_spends_only_when_live(make_lab, service):
    lab = make_lab(service.settings())
    assert "SEARCH_KEY" in " ".join(hooks.missing(search.FEATURE, lab.venture))
    lab = make_lab(service.settings(), secrets=service.secrets)
    assert [check.result for check in hooks.checks(search.FEATURE, lab.venture, False)] == ["n/a"]
    assert [check.result for check in hooks.checks(search.FEATURE, lab.venture, True)] == ["pass"]
    assert len(service.queries) == 1
    with pytest.raises(SolventError, match="searxng needs base_url"):
        make_lab('[search]\nprovider = "searxng"').launch()
