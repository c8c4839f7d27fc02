from datetime import timedelta

import pytest

from solvent.rehearsal.services.model import error
from solvent.team.board import tasks
from solvent.team.workers import leases
from solvent.team.workers.inbox import Inbox
from solvent.team.workers.messages import Result
from solvent.venture import life
from tests.books.owner_entries import take, undo_last
from tests.lab import START, act, finish

pytestmark = pytest.mark.usefixtures("engine_here")
DATA = "name,bid\nAcme,100\nBolt,51\n"
TOTAL = act("dataset.query", sql="SELECT sum(bid) FROM market")
REPORT = "# Bids\n\nBids total $151 [query 1].  \r\nWhat they bought is UNKNOWN.\n"


@pytest.fixture
def mission(make_lab, saved):
    def make(terms="", schedule="events"):
        lab = make_lab(f"""
            agents.manager.schedule = "{schedule}"
            agents.researcher.external = true
            [mission]
            objectives = ["Measure the bids.", "Explain them."]
            {terms}""")
        lab.cli("dataset", "add", "market", saved(DATA))
        return lab

    return make


def closed(lab):
    assert life.current(lab.venture).phase == "ended"
    return lab.json("mission")["mission"]


def decisions(lab):
    return [(it["action"], it["state"]) for it in lab.json("mission")["decisions"]]


def test_shrinking_report_no_new_evidence_means_no_rewrite_and_no_model_call(mission, saved):
    lab = mission('hours = 6\nquestions = ["Who gained?"]', schedule="every 10m")
    lab.play(TOTAL, act("mission.report", text=REPORT), finish(sleep_minutes=5))
    lab.pass_time(hours=2)
    lab.cli("dataset", "add", "market", saved(DATA))
    lab.pass_time(hours=1)
    assert lab.model.count == 3

    same_answer = act("dataset.query", sql="SELECT sum(bid) AS again FROM market")
    shorter = [act("mission.report", text=text) for text in ("Bids: $151 [query 1].", "$151 [query 2].")]
    lab.wake(same_answer, *shorter, finish())
    assert decisions(lab) == [("mission.report", "applied"), *[("mission.report", "refused")] * 2]
    assert "no new evidence since version 1" in lab.json("mission")["decisions"][-1]["text"]

    lab.cli("dataset", "add", "market", saved(DATA.replace("51", "60")))
    lab.play(TOTAL, act("mission.report", text="Bids total $160 [query 3]."))
    lab.pass_time(hours=4)
    assert lab.model.count == 3 + 4 + 3
    assert [it["text"] for it in lab.json("mission")["reports"]] == [REPORT, "Bids total $160 [query 3]."]
    assert (closed(lab)["cause"], closed(lab)["final"]) == ("deadline", 2)
    assert lab.json("mission", "report", 1)["text"] == REPORT


def test_research_declared_sufficient_does_not_idle_its_open_questions_become_tasks(mission):
    lab = mission('questions = ["Who gained?", "What was bid?"]')
    lab.play(
        TOTAL,
        act("mission.answer", question=2, answer="$152 [query 1]."),
        act("mission.answer", question=2, answer="$151 [query 1]."),
        act("mission.ask", question="Who lost?"),
        act("mission.report", text=REPORT),
        finish("The research is sufficient."),
    )
    lab.pass_time(minutes=5)
    assert [(it.title, it.agent) for it in tasks.in_state(lab.venture, "backlog")] == [
        ("Who gained?", "researcher"),
        ("Who lost?", "researcher"),
    ]
    assert decisions(lab)[:2] == [("mission.answer", "refused"), ("mission.answer", "applied")]

    lab.cli("task", "cancel", 2, "--why", "Out of scope.")
    task, lease = leases.claim(lab.venture, "researcher")
    Inbox(lab.venture, "researcher").finish(str(task.id), Result(lease=lease, result="Nobody says."))
    seen = []
    lab.model.script = lambda it: seen.append(it.brief) or finish("Still sufficient.")
    lab.pass_time(hours=2)
    assert len(seen) == 2
    assert "Nobody says." in seen[0]
    assert "Give the final report" in seen[1]
    assert closed(lab)["cause"] == "idle"
    assert lab.events("mission.closed")[0].data["unanswered"] == [1, 3]
    assert lab.events("task.cancelled")[0].data["intervention"]


def test_with_no_question_left_the_mission_ends_early_on_record(mission):
    lab = mission()
    lab.play(TOTAL, act("mission.report", text=REPORT), finish("The research is sufficient."))
    lab.pass_time(minutes=40)
    assert lab.model.count == 3
    assert closed(lab)["closed_at"] == (START + timedelta(minutes=30)).isoformat()
    assert "no task or observation was left" in lab.alerts()[-1]
    assert "Version 1 of the report is final" in lab.alerts()[-1]


def test_a_coming_observation_keeps_it_open(mission):
    lab = mission('[datasets.market]\nschedule = "every 6h"')
    lab.play(TOTAL, act("mission.report", text=REPORT))
    lab.pass_time(hours=2)
    assert (lab.json("mission")["state"], lab.model.count) == ("open", 3)


def test_the_deadline_closes_it_when_the_model_is_down_and_nothing_more_is_spent(mission):
    lab = mission('hours = 2\nquestions = ["Who gained?"]\n[money]\nrent_per_day = 1')
    lab.model.script = lambda seen: error(402, "Insufficient credit")
    lab.pass_time(hours=2, minutes=1)
    assert (closed(lab)["cause"], closed(lab)["final"]) == ("deadline", None)
    assert "It has no final report. UNKNOWN: the answer to 1 question." in lab.alerts()[-1]
    calls, money = lab.model.count, lab.json("status")["money"]
    lab.play()
    lab.clock.advance(timedelta(days=3))
    lab.tick()
    assert lab.wake().outcome == "ended"
    assert (lab.model.count, lab.json("status")["money"]) == (calls, money)


def test_the_deadline_holds_without_run_and_takes_back_open_tasks(mission):
    lab = mission('questions = ["Who gained?"]')
    lab.wake(finish())
    leases.claim(lab.venture, "researcher")
    lab.clock.advance(timedelta(hours=25))
    assert lab.wake().outcome == "ended"
    assert (closed(lab)["cause"], lab.model.count, tasks.get(lab.venture, 1).state) == ("deadline", 1, "cancelled")


def test_past_the_deadline_no_task_is_handed_out_or_taken_on(mission):
    lab = mission('questions = ["Who gained?"]')
    lab.wake(finish())
    lab.clock.advance(timedelta(hours=25))
    assert leases.claim(lab.venture, "researcher") is None
    assert "deadline passed" in lab.cli("mission").output
    lab.wake()
    assert "has ended" in lab.refused("task", "add", "One more")


def test_the_manager_is_asked_once_for_the_final_report_before_the_deadline(mission):
    lab = mission('hours = 5\nquestions = ["Who gained?"]')
    lab.pass_time(hours=4, minutes=29)
    assert lab.model.count == 1
    assert ["nobody has taken task 1" in text for text in lab.alerts()] == [True]
    lab.play(TOTAL, act("mission.end", why="Time is up.", text=REPORT))
    lab.pass_time(minutes=2)
    assert (closed(lab)["final"], lab.model.count) == (1, 3)
    assert [it.data["outcome"] for it in lab.events("shift.ended")] == ["finished", "ended"]
    assert "SELECT sum(bid) FROM market" in lab.cli("mission", "report").output


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Bids total $151.", "$151 in 'Bids total $151.' cites no [query N] or [claim N]"),
        ("Bids total $150 [query 1].", "$150 in 'Bids total $150 [query 1].' does not agree with query 1"),
        ("Bids total $151 [query 1].\n\nClicks total 151.", "cites no"),
        ("Bids total $151 [query 9].", "no query 9"),
        ("Bids total $900 [query 2].", "typed in"),
        ("Bids total $900 [claim 1].", "Claim 1 is contradicted"),
        ("There are 40 buyers [claim 2].", "Claim 2 is unverified"),
        ("Perhaps 31 will stay [claim 3].", "does not agree with claim 3"),
    ],
)
def test_a_final_report_is_refused_unless_every_figure_agrees_with_its_source(mission, text, cause):
    lab = mission().launch()
    lab.wake(TOTAL, act("dataset.query", sql="SELECT 900 FROM market"))
    lab.act("claim", statement="Total bids are $900", evidence="query:1")
    lab.act("claim", statement="There are 40 buyers")
    lab.act("claim", statement="Perhaps 30 will stay", kind="estimate")
    assert cause in lab.act("mission.end", why="Done.", text=text).text
    assert (lab.json("mission")["state"], lab.json("mission")["reports"]) == ("open", [])
    assert lab.act("mission.end", why="Done.", text=f"{REPORT}\nPerhaps 30 will stay [claim 3].").state == "done"
    assert lab.json("mission", "report")["sources"][1]["detail"].startswith("estimate, unverified")


def test_an_interim_report_with_a_loose_figure_is_kept_can_be_mended_and_is_never_final(mission):
    for mended, final in ((False, None), (True, 2)):
        lab = mission()
        lab.wake(TOTAL, act("mission.report", text=f"{REPORT}\nThere are 7 buyers."))
        assert "7 in 'There are 7 buyers.'" in lab.act("mission.end", why="Done.").text
        if mended:
            assert lab.act("mission.report", text=REPORT).state == "done"
        lab.cli("mission", "end", "--why", "Enough.")
        assert (closed(lab)["cause"], closed(lab)["final"]) == ("owner", final)


def test_only_the_manager_decides_and_a_venture_without_a_mission_is_told_so(mission, lab):
    assert "no action" in mission().act("mission.end", agent="researcher", why="Mine.").text
    assert "[mission]" in lab.refused("mission")


def test_a_mission_that_a_slip_closed_is_open_again_after_its_reversal(make_lab):
    lab = make_lab('[mission]\nobjectives = ["Measure the bids."]').launch()
    lab.cli("books", "classify", "expense", *take(lab, ("Sofa", -900)), "--yes")
    lab.wake()
    lab.tick()
    assert lab.json("mission")["mission"]["cause"] == "venture"
    undo_last(lab)
    assert lab.wake().outcome == "finished" and lab.json("mission")["mission"]["closed_at"] is None
