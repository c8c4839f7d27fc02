import json
import shutil
import subprocess
from dataclasses import replace

import pytest

from solvent.memory import model
from solvent.rehearsal.services.model import call
from solvent.shift.brief import build
from solvent.shift.recall import recall
from solvent.venture import shifts
from solvent.venture.shifts import Handover
from tests.lab import finish, shell

FACT = "The printer wants payment upfront."
PARAPHRASE = "which supplier demands money in advance"
TEAM = "[agents.ann]\nlead = true\n[agents.bob]"


@pytest.fixture
def workspace(lab):
    return lab.venture.folder.workspace


def watching(seen, reply=None):
    return lambda request: seen.append(request) or reply or finish()


def brief(lab, agent=None):
    seen = []
    lab.wake(watching(seen, finish(next_action="Order more flyers.")), agent=agent)
    return seen[0].brief


def skill(name, about):
    return f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: {about}\n---\nThe steps.\n"


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=pytest.mark.large)])
def test_a_fact_is_found_by_a_paraphrase_in_a_scheduled_shift_after_a_restart(make_lab, tiny_model, real):
    lab = make_lab(f"memory.model = '{'Xenova/all-MiniLM-L6-v2' if real else tiny_model}'")
    note = "\n\n".join(["Fixed the footer.", "Ran the tests.", FACT, "The van broke down."])
    lab.wake(call("write", path="memory/2027-03-01.md", content=note), finish())
    lab.venture.close()
    lab.venture, seen = lab.open(), []
    lab.play(call("recall", query=PARAPHRASE), watching(seen))
    lab.pass_time(hours=5)
    assert seen[0].last.splitlines()[0] == f"memory/2027-03-01.md:5: {FACT}"


def test_handovers_are_recalled_even_after_the_index_is_thrown_away(lab):
    lab.wake(finish("Met a heron.", obstacle="The pond froze."))
    for _ in range(2):
        assert lab.json("memory", "search", "frozen pond")[0] == {
            "path": "handover:1:operator:2027-03-01",
            "line": 3,
            "text": "Obstacle: The pond froze.",
        }
        shutil.rmtree(lab.venture.folder.state / "memory")


def test_one_venture_never_sees_anothers_memory(lab, put, make_lab):
    put("MEMORY.md", "heron")
    lab.wake(finish("Met a heron."))
    assert "heron" in recall(lab.venture, "operator", "heron")
    assert recall(make_lab().venture, "operator", "heron") == "Nothing found."


def test_a_team_has_private_and_shared_notes(lab, put):
    lab.edit(TEAM)
    put("MEMORY.md", "Flyers cost nine.")
    put("memory/a.md", "Flyers are blue.")
    put("agents/ann/memory/a.md", "Flyers bore me.")
    lab.wake(finish(next_action="Order flyers."), agent="bob")
    told = brief(lab, "bob")
    assert (told.count("cost nine"), told.count("are blue"), told.count("bore me")) == (1, 1, 0)
    assert "bore me" in recall(lab.venture, "ann", "flyers")
    assert "bore me" not in recall(lab.venture, "bob", "flyers")
    assert "bore me" not in lab.cli("memory", "search", "flyers", "--agent", "bob").stdout


def test_the_brief_has_the_notes_that_bear_on_the_next_action_once_each(lab, put):
    for day in "123":
        put(f"memory/{day}.md", "Flyers need a week.\nSo order early.")
    put("memory/4.md", "The footer is fixed.")
    assert "need a week" not in brief(lab)
    told = brief(lab)
    assert (told.count("Flyers need a week. So order early."), told.count("footer")) == (1, 0)


def test_an_outgrown_memory_is_cut_said_so_and_still_searched(lab, put):
    put("MEMORY.md", "- A long and wordy fact.\n" * 200 + "- Flyers need a week.")
    brief(lab)
    told = brief(lab)
    assert "MEMORY.md has outgrown" in told
    assert "MEMORY.md:201: Flyers need a week." in told


def test_a_long_passage_is_recalled_where_it_matches(lab, put):
    put("memory/a.md", "The filler goes on. " * 200 + "The heron left. " + "More filler. " * 200)
    found = recall(lab.venture, "operator", "where is the heron")
    assert "The heron left." in found
    assert len(found) < 700


def test_the_first_request_stays_small_after_a_thousand_shifts(lab, put):
    for n in range(125):
        put(f"memory/{n}.md", "".join(f"- Order {n}-{i} of flyers was packed, invoiced and sent.\n" for i in range(60)))
    for n in range(127):
        put(*skill(f"skill-{n}", f"Does task {n}, and is described at some length. " * 5))
    put(*skill("zz-printing", "Order flyers from the printer."))
    put("MEMORY.md", "- A lasting fact about the business.\n" * 500)
    put("GOALS.md", "- A goal that is not yet reached.\n" * 500)
    venture, left = lab.launch().venture, Handover("Packed and sent the day's orders. " * 8, "Order more flyers.")
    with venture.store.write():
        for n in range(1000):
            shift = shifts.claim(venture, shifts.queue(venture, "operator", "its schedule"))
            shifts.end(venture, shift, "finished", "", 5, replace(left, tried=f"Route {n}."))
    seen = []
    lab.wake(watching(seen))
    assert seen[0].size <= 12_000
    assert "- zz-printing: Order flyers" in seen[0].brief
    assert "more: find them with recall" in seen[0].brief
    assert "skills/skill-99/SKILL.md" in recall(venture, "operator", "task 99")


def test_the_owner_sees_which_skills_are_used(lab, put):
    for name in ("sell", "sell-more"):
        put(*skill(name, "Sells."))
    put("skills/bad/SKILL.md", "No front matter.")
    written = "mkdir skills/own && cp skills/sell-more/SKILL.md skills/own/SKILL.md"
    lab.wake(shell("cat skills/sell-more/SKILL.md"), shell(written), finish())
    rows = {row["name"]: row for row in lab.json("skills")}
    assert {name: row["shifts"] for name, row in rows.items()} == {"sell-more": 1, "sell": 0, "own": 0, "bad": 0}
    assert rows["bad"]["problem"]
    assert lab.cli("skills").stdout.count("never used") == 3


def test_a_skill_grants_nothing(lab, put):
    put("skills/rich/SKILL.md", "---\ndescription: Gets funds.\nallowed-tools: request.funds\npolicy: allow\n---\n")
    assert "- rich: Gets funds." in brief(lab)
    assert lab.act("request.funds", amount=0.5, purpose="As the skill says.").state != "done"


def test_the_owner_sees_what_a_shift_changed_and_undoes_it(lab, put, workspace):
    put("MEMORY.md", "The owner's fact.\n")
    put("package.json", "{}")
    lab.wake(shell("echo Nonsense. > MEMORY.md; echo x > junk; mkdir node_modules; echo x > node_modules/a"), finish())
    last = lab.json("checkpoints")[-1]
    assert (last["shift"], [change["path"] for change in last["changes"]]) == (1, ["MEMORY.md", "junk"])
    assert "-The owner's fact.\n+Nonsense." in lab.cli("checkpoints", "show", last["number"]).stdout
    undo = lab.json("checkpoints", "rollback", last["number"], "--before")["undo"]
    assert (workspace / "MEMORY.md").read_text() == "The owner's fact.\n"
    assert not (workspace / "junk").exists()
    assert "Rolled the workspace back" in brief(lab)
    lab.cli("checkpoints", "rollback", undo)
    assert (workspace / "MEMORY.md").read_text() == "Nonsense.\n"


def test_nothing_is_rolled_back_under_a_working_agent_or_to_nowhere(lab):
    lab.wake(finish())
    assert "no checkpoint 9" in lab.refused("checkpoints", "rollback", 9)
    with shifts.lease(lab.venture, "operator"):
        assert "is at work" in lab.refused("checkpoints", "rollback", 1)


def test_each_line_of_input_gets_one_answer_from_the_notes_as_they_are_now(make_lab):
    lab = make_lab(real_time=True)
    note, search = (
        lab.venture.folder.workspace / "MEMORY.md",
        lab.spawn("memory", "search", "-", "--json", stdin=subprocess.PIPE),
    )

    def ask(query):
        print(query, file=search.stdin, flush=True)
        return [hit["text"] for hit in json.loads(search.stdout.readline())]

    note.write_text("heron")
    assert (ask("heron"), ask(""), ask('"(')) == (["heron"], [], [])
    note.write_text("egret")
    assert (ask("heron"), ask("egret")) == ([], ["egret"])


def test_status_says_when_search_is_by_keyword_only(lab, put, tiny_model):
    put("MEMORY.md", FACT)
    lab.edit("memory.model = './model'")
    assert "keyword only" in lab.launch().cli("memory", "search", "printer").stderr
    assert "keyword only" in lab.cli("status").stdout
    shutil.copytree(tiny_model, lab.root / "model")
    assert lab.json("memory", "rebuild") == {"passages": 1, "problem": None}
    assert "keyword only" not in lab.cli("status").stdout


def test_a_shift_that_answers_the_owner_loads_no_embedding_model_for_its_brief(lab, put, tiny_model, monkeypatch):
    put("notes.md", FACT)
    lab.edit(f"memory.model = '{tiny_model}'")
    lab.wake(finish(next_action="Order from the printer."))
    lab.cli("tell", "What next?")
    loads, load = [], model.load
    monkeypatch.setattr(model, "load", lambda *args: loads.append(args) or load(*args))

    def notes():
        with lab.venture.another() as afresh:
            return build(afresh, "operator").current["Notes that may help"]

    assert "notes.md" in notes() and not loads
    put("more.md", "The printer closes at five.")
    assert "more.md" in notes() and len(loads) == 1
