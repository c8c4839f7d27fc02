import subprocess
import sys
from datetime import timedelta
from threading import Timer

import pytest

from solvent.evidence.claims import register
from solvent.gate import features, stop
from solvent.ops.doctor import agents
from solvent.rehearsal.services.server import Response, Service
from solvent.research.datasets import catalog, child
from solvent.shift import brief

FIRST = "name,kind,bid,clicks\nAcme,a,10,100\nBolt,a,20,50\nCrux,b,30,5\nDune,b,40,7\nEcho,b,50,9\nGone,b,1,1\n"
SECOND = "name,kind,bid,clicks\nAcme,a,15,160\nBolt,b,25,70\nCrux,b,30,8\nDune,b,45,\nEcho,b,50,9\nO'New,a,2,2\n"
SLOW = "SELECT count(*) FROM market, range(10000000000000) t(n) WHERE hash(n) = bid"


@pytest.fixture
def market(lab, saved, engine_here):
    lab.cli("dataset", "add", "market", saved(FIRST), "--taken", "2027-02-27")
    return lab


def test_until_there_is_a_dataset_nothing_is_offered_said_or_loaded(lab):
    assert not [name for name in features.offered(lab.launch().venture, "operator") if name.startswith("dataset")]
    assert "Datasets" not in brief.build(lab.venture, "operator").current
    assert "observations" not in [chore.name for chore in lab.venture.parts(features.Chore)]
    loaded = "solvent.research.datasets.feature, solvent.research.datasets.owner_commands"
    code = f"import sys, {loaded}; sys.exit('duckdb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_brief_gives_the_columns_and_the_age(market):
    said = brief.build(market.launch().venture, "operator").current["Datasets"]
    assert "market(name text key, kind text, bid integer, clicks integer): 6 rows in snapshot 1, 45 h old" in said


def test_sql_can_only_read_the_datasets(market, tmp_path):
    (private := tmp_path / "private.csv").write_text("word\nhidden\n")
    file = catalog.latest(market.venture, "market").file
    for sql in (
        "DELETE FROM market",
        "SELECT 1; SELECT 2",
        f"COPY market TO '{file}'",
        f"COPY market TO '{tmp_path}/out.csv'",
        f"ATTACH '{market.venture.folder.database}'",
        "SET enable_external_access = true",
        f"FROM '{private}'",
        f"FROM market WHERE name IN (FROM read_csv('{private}'))",
        f"FROM query('FROM read_text(''{private}'')')",
        "FROM duckdb_settings",
        "SELECT current_setting('secret_directory')",
        "SELECT getenv('HOME')",
        "SELECT random() FROM market",
    ):
        outcome = market.act("dataset.query", sql=sql)
        assert outcome.state == "failed", sql
        assert "hidden" not in outcome.text
    assert not (tmp_path / "out.csv").exists()
    assert not list(catalog.faults(market.venture))


def test_results_are_bounded_and_marked_as_outside_text(market):
    text = market.act("dataset.query", sql="SELECT name, repeat('x', 99999) FROM market, range(1000)").text
    assert len(text) < 8500
    assert "more rows were left out" in text
    assert text.startswith("[query 1]\n<untrusted>")


def test_a_runaway_query_ends_in_its_own_process(lab, saved, monkeypatch):
    lab.cli("dataset", "add", "market", saved(FIRST))
    assert "memory" in lab.act("dataset.query", sql="SELECT range(bid * 50000000) FROM market").text
    with monkeypatch.context() as patch:
        patch.setitem(child.PATIENCE_S, "select", 1)
        assert "more than 1 seconds" in lab.act("dataset.query", sql=SLOW).text
    Timer(0.5, stop.stop, (lab.venture.folder, "cli")).start()
    assert "stopped" in lab.act("dataset.query", sql=SLOW).text
    assert lab.json("dataset", "query", "SELECT count(*) FROM market")["rows"] == [[6]]


def test_the_latest_snapshot_is_the_one_taken_last_and_history_has_them_all(market, saved):
    market.cli("dataset", "add", "market", saved(SECOND), "--taken", "2027-02-01")
    assert market.json("dataset", "query", "SELECT bid FROM market WHERE name = 'Acme'")["rows"] == [[10]]
    assert [row[4] for row in market.json("dataset", "history", "market", "acme")["rows"]] == [10, 15]
    assert "O'New" in market.act("dataset.history", dataset="market", entity="O'New").text


def test_a_summary_gives_each_columns_figures(market):
    found = market.json("dataset", "summary", "market")
    bid = dict(zip(found["columns"], found["rows"][2], strict=True))
    assert [bid[it] for it in ("name", "missing", "least", "median", "most", "total")] == ["bid", 0, 1, 25, 50, 151]
    assert "Did you mean 'market'" in market.act("dataset.summary", dataset="markte").text


def test_changes_are_marked_clean_confounded_or_insufficient(market, saved):
    assert "need two snapshots" in market.refused("dataset", "changes", "market")
    market.cli("dataset", "add", "market", saved(SECOND))
    rows = market.json("dataset", "changes", "market", "--outcome", "Clicks")["rows"]
    assert {row[0]: row[1:3] for row in rows} == {
        "Acme": ["clean", "one cause"],
        "Bolt": ["confounded", "several causes"],
        "Crux": ["insufficient", "no cause seen"],
        "Dune": ["insufficient", "a value is missing"],
        "Gone": ["insufficient", "gone"],
        "O'New": ["insufficient", "new"],
    }
    assert {row[1] for row in market.json("dataset", "changes", "market")["rows"]} == {"insufficient"}
    assert rows[0][3] == "bid 10 to 15, clicks 100 to 160"


def test_the_time_of_collection_is_no_cause(lab, saved, engine_here):
    for day, bid, ends in ((1, 5, 20), (2, 6, 21)):
        rows = [f"a,9,{bid},2027-04-20", f"b,9,{bid},2027-04-{ends}", "c,9,5,2027-04-20"]
        text = "name,clicks,bid,ends,scraped_at\n" + "".join(f"{row},2027-02-0{day} 08:15\n" for row in rows)
        lab.cli("dataset", "add", "market", saved(text))
    marks = [row[:2] for row in lab.json("dataset", "changes", "market", "--outcome", "clicks")["rows"]]
    assert marks == [["a", "clean"], ["b", "confounded"]]


def test_anomalies_are_values_and_changes_far_from_the_rest(lab, saved, engine_here):
    for rises in ([0] * 20, [1, 2, 3, 4] * 4 + [2, 3, 2, 900]):
        rows = [f"c{n},{9000 if n == 3 else 100 + n},{1000 * (n + 1) + rise}" for n, rise in enumerate(rises)]
        lab.cli("dataset", "add", "market", saved("\n".join(["name,bid,clicks", *rows])))
    found = lab.json("dataset", "anomalies", "market")["rows"]
    assert [row[:3] for row in found] == [["c3", "bid", 9000], ["c19", "change in clicks", 900]]


@pytest.mark.parametrize(
    ("statement", "evidence", "verdict"),
    [
        ("Total bids are $151", "query:1", "verified"),
        ("Total bids are $151", "query:SELECT sum(bid) FROM market_all WHERE snapshot = 1", "verified"),
        ("Total bids are $197", "query:1", "contradicted"),
        ("Total clicks are 151", "query:1", "unverified"),
        ("Happy buyers: 167", "query:SELECT sum(bid) AS happy_buyers FROM market", "unverified"),
        ("Total bids are 999", "query:SELECT 999", "unverified"),
        ("Total bids are 999", "query:SELECT sum(bid), 333 * 3 FROM market", "unverified"),
        ("Total bids are 151", "query:77", "unverified"),
    ],
)
def test_a_claims_query_is_rerun_over_the_data_that_it_saw(market, saved, statement, evidence, verdict):
    market.act("dataset.query", sql="SELECT sum(bid) FROM market")
    market.cli("dataset", "add", "market", saved(SECOND))
    market.model.reader = lambda _, text: "supported" if "Total bids" in text and "sum(bid)" in text else "unsupported"
    market.act("claim", statement=statement, evidence=evidence)
    assert register.get(market.venture, 1).verdict == verdict


def test_edited_data_fails_verify_and_bears_out_no_claim(market, saved):
    market.act("dataset.query", sql="SELECT sum(bid) FROM market")
    market.cli("dataset", "add", "market", saved(SECOND))
    first, second = (catalog.folder(market.venture) / it.file for it in catalog.snapshots(market.venture, "market"))
    first.write_bytes(second.read_bytes())
    assert "snapshot 1 is missing or was edited" in market.refused("verify")
    assert "another result" in market.act("claim", statement="Total bids are 151", evidence="query:1").text


class Page(Service):
    answer_with = Response(200, FIRST.encode())

    def handle(self, request):
        return self.answer_with


def observed(lab):
    return [it["snapshot"] for it in lab.json("dataset")[0]["observations"]]


def collecting(make_lab, page, more=""):
    return make_lab(f"""
        agents.operator.schedule = "events"
        datasets.market = {{ url = "{page.url}/list.csv", schedule = "every 1h", grace_minutes = 25 }}
        web.allow_private = ["{page.url.removeprefix("http://")}"]
        {more}""")


def test_a_collector_meets_each_observation_and_a_missed_one_is_recorded_and_alerted(make_lab, engine_here):
    with Page() as page:
        lab = collecting(make_lab, page)
        lab.pass_time(minutes=70)
        assert (observed(lab), len(page.requests)) == ([2], 2)
        page.answer_with = Response(503)
        lab.pass_time(hours=1, minutes=20)
        assert (observed(lab), len(page.requests)) == ([2, None], 5)
        assert "Missed 1 observation of market, last due Mon 2027-03-01 11:00." in lab.alerts()
        assert "1 observation missed since" in brief.build(lab.venture, "operator").current["Datasets"]
        page.answer_with = Response(200, SECOND.encode())
        lab.pass_time(hours=1)
    assert observed(lab) == [2, None, 3]
    changes = lab.json("dataset", "changes", "market", "--outcome", "clicks")["rows"]
    assert ["Acme", "insufficient", "an observation was missed"] in [row[:3] for row in changes]
    assert lab.model.count == 0


def test_a_collector_obeys_the_web_rules_and_the_stop(make_lab):
    with Page() as page:
        denied, stopped = collecting(make_lab, page, 'web.deny = ["127.0.0.1/list"]'), collecting(make_lab, page)
        stopped.launch().cli("stop")
        for lab in (denied, stopped):
            lab.pass_time(minutes=90)
            assert observed(lab) == [None]
        assert not page.requests
    assert "denied this address" in denied.alerts()[0]


def test_the_owner_is_reminded_of_an_observation_and_downtime_gives_one_alert(make_lab, saved, engine_here):
    lab = make_lab('agents.operator.schedule = "events"\ndatasets.market.schedule = "every 2h"')
    lab.pass_time(minutes=130)
    assert lab.alerts() == ["An observation of market is due. Add a snapshot with `solvent dataset add market FILE`."]
    lab.cli("dataset", "add", "market", saved(FIRST))
    lab.clock.advance(timedelta(hours=7))
    lab.tick()
    assert observed(lab) == [1, None, None, None]
    assert [text for text in lab.alerts() if "Missed" in text] == [
        "Missed 3 observations of market, last due Mon 2027-03-01 17:00."
    ]


def test_doctor_says_that_an_agent_with_dataset_actions_needs_data(make_lab):
    lab = make_lab('agents.operator.actions = ["dataset.*"]')
    (check,) = agents.checks(lab.venture, "operator", ())
    assert (check.result, check.fix) == ("warn", "Add the data with `solvent dataset add NAME FILE`.")
