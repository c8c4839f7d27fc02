from datetime import timedelta

import pytest

from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.gate import features, waker
from solvent.shift import brief
from solvent.team.board import changes, tasks
from solvent.venture import wakes
from solvent.venture.task_board import OPEN
from tests.lab import act, finish

TEAM = "".join(f'[agents.{name}]\nschedule = "events"\n' for name in ("ann", "bob", "cat"))


@pytest.fixture
def team(make_lab):
    return make_lab(TEAM).launch()


def add(lab, title, agent, by="ann", **options):
    return changes.add(lab.venture, title, agent, by=by, **options).id


def workers(lab):
    return [row["agent"] for row in lab.venture.store.all("SELECT agent FROM shifts ORDER BY id")]


def test_an_agent_alone_hears_of_tasks_only_while_it_has_one(lab):
    def told():
        built = brief.build(lab.launch().venture, "operator")
        return built.system + built.text

    assert "task" not in told().lower()
    assert lab.json("task", "add", "Raise the price", "--for", "operator")["id"] == "1"
    assert "Task 1, from the owner: Raise the price" in told()
    lab.play(act("task.submit", id=1, summary="It is now 12."))
    lab.pass_time(minutes=5)
    assert any("It is now 12." in alert for alert in lab.alerts())
    assert not [name for name in features.offered(lab.venture, "operator") if name.startswith("task.")]
    assert "task." not in told()


def test_a_task_wakes_its_agent_once_those_before_it_are_done_and_its_result_goes_back(team):
    add(team, "Write", "cat", after=[add(team, "Research", "bob", details="Five rivals.")])
    assert not wakes.timing(team.venture, "cat").woken
    assert "waits for task 1" in team.act("task.submit", agent="cat", id=2, summary="Early.").text
    team.wake(act("task.submit", id=1, summary="They charge 9."), agent="bob")
    assert "Five rivals." in team.model.seen[0].brief
    assert wakes.timing(team.venture, "cat").woken
    assert "They charge 9." in brief.build(team.venture, "ann").text
    assert [event.kind for event in team.events("task.started", "task.submitted", "task.done")] == [
        "task.started",
        "task.submitted",
        "task.done",
    ]
    assert [task.id for task in tasks.done_since(team.venture, 0)] == [1]


def test_a_task_is_given_the_results_of_those_that_it_waited_for(team):
    add(team, "Write", "cat", after=[add(team, "Research", "bob")])
    team.act("task.submit", agent="bob", id=1, summary="They charge 9.")
    assert "They charge 9." in brief.build(team.venture, "cat").text


def test_what_waits_for_a_failed_task_is_cancelled_however_long_the_chain(team):
    with team.venture.store.write():
        last = add(team, "First", "bob")
        for number in range(1100):
            last = add(team, f"Step {number}", "cat", by=OWNER, after=[last])
    assert team.act("task.fail", agent="bob", id=1, why="There is no source.").state == "done"
    assert tasks.in_state(team.venture, *OPEN) == []
    assert len(team.alerts()) == 1
    with pytest.raises(SolventError, match="never be done"):
        add(team, "Late", "cat", after=[1])


def test_an_unfinished_task_wakes_its_agent_a_bounded_number_of_times(team):
    add(team, "Build", "bob")
    team.pass_time(days=1)
    assert workers(team) == ["bob", "bob", "bob", "ann"]
    assert "unfinished after 3 shifts" in team.model.seen[-1].brief


def test_an_agent_is_not_woken_for_a_task_while_it_waits_for_others(make_lab):
    lab = make_lab(TEAM + "[agents.out]\nexternal = true").launch()
    add(lab, "Report", "ann", by=OWNER)
    add(lab, "Look it up", "out")
    lab.pass_time(hours=6)
    assert workers(lab) == ["ann"]


def test_agents_that_keep_waking_each_other_come_to_rest(team):
    def script(seen):
        me = seen.system.split("You are ")[1][:3]
        mine = tasks.in_state(team.open(), "in_progress", agent=me)
        if mine:
            return act("task.submit", id=mine[0].id, summary="Yours.")
        other = "bob" if me == "ann" else "ann"
        return finish() if "Added task" in seen.last else act("task.add", title=f"Ping {seen.number}", agent=other)

    team.model.script = script
    add(team, "Ping", "bob", by=OWNER)
    team.pass_time(hours=12)
    assert 5 < len(workers(team)) <= 2 * (waker.LONGEST_CHAIN + 1)
    assert team.events("wake.refused")


def test_agents_that_take_two_shifts_over_each_task_come_to_rest_too(make_lab):
    lab = make_lab(TEAM + "[stalls]\nobserve_only = true").launch()

    def script(seen):
        me = seen.system.split("You are ")[1][:3]
        if "Added task" in seen.last:
            return act("task.submit", id=mine[0].id, summary="Yours.")
        mine[:] = tasks.in_state(handle, "in_progress", agent=me)
        if seen.step or not mine or not mine[0].attempts:
            return finish()
        return act("task.add", title=f"Ping {seen.number}", agent="bob" if me == "ann" else "ann")

    mine, handle, lab.model.script = [], lab.open(), script
    add(lab, "Ping", "bob", by=OWNER)
    lab.pass_time(minutes=20)
    assert lab.events("wake.refused")


def test_a_task_whose_wake_was_refused_is_taken_up_after_the_next_shift_that_no_agent_set_off(team):
    team.wake(finish())
    team.venture.store.run("UPDATE shifts SET chain = ?", waker.LONGEST_CHAIN)
    add(team, "Build", "bob")
    team.clock.advance(timedelta(days=1))
    team.tick()
    assert workers(team) == ["ann"]
    assert "nothing will wake bob" in team.cli("status").output
    team.cli("tell", "How is it going?")
    team.pass_time(hours=1)
    assert "bob" in workers(team)
    assert "nothing will wake" not in team.cli("status").output


def test_the_owner_is_told_of_a_task_whose_agent_has_gone(team):
    add(team, "Build", "cat")
    del team.tables["agents"]["cat"]
    team.edit("")
    team.pass_time(hours=2)
    assert "Task 1 (Build) is for cat, who is not in solvent.toml" in team.cli("status").output


def test_a_shift_with_no_money_for_a_step_is_no_attempt(make_lab):
    lab = make_lab(TEAM + "share_percent = 0.001").launch()
    add(lab, "Build", "cat", by=OWNER)
    assert [lab.wake(agent="cat").outcome for _ in range(3)] == ["limit"] * 3
    assert tasks.get(lab.venture, 1).attempts == 0
    lab.play(act("task.submit", id=1, summary="Built."))
    lab.edit("agents.cat.share_percent = 50")
    lab.pass_time(hours=1)
    assert tasks.get(lab.venture, 1).state == "done"


def test_a_task_asks_only_for_files_that_its_agent_can_hand_in(team):
    assert "private" in team.refused("task", "add", "Build", "--for", "bob", "--file", "agents/ann/plan.md")
    team.cli("task", "add", "Build", "--for", "bob", "--file", "workspace/site/")
    assert tasks.get(team.venture, 1).files == ["site"]


def test_an_agents_own_task_does_not_wake_it(team):
    add(team, "Remember this", "ann")
    assert not wakes.timing(team.venture, "ann").woken


def test_only_the_lead_or_whoever_added_a_task_can_move_it(team):
    add(team, "Build", "cat", by="bob")
    add(team, "The owner's", "cat", by=OWNER)
    assert team.act("task.cancel", agent="cat", id=1, why="Dull.").state == "refused"
    assert "is cat's" in team.act("task.submit", agent="bob", id=1, summary="Mine.").text
    assert "Only the owner" in team.act("task.cancel", id=2, why="Dull.").text
    assert team.act("task.cancel", id=1, why="Not needed.").state == "done"
    team.wake(act("task.assign", id=2, agent="bob"))
    assert tasks.get(team.venture, 2).agent == "bob"


def test_an_agent_cannot_bury_the_others(team):
    add(team, "Build it", "bob")
    with pytest.raises(SolventError, match="That is task 1"):
        add(team, "build  IT", "bob")
    for number in range(changes.MOST_OPEN - 1):
        add(team, f"Job {number}", "bob", details="x" * 5000)
    with pytest.raises(SolventError, match="still open"):
        add(team, "One more", "bob")
    assert "33 more: see task.list." in brief.build(team.venture, "bob").text
    assert len(team.act("task.list").text.splitlines()) == changes.MOST_OPEN


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("add", "Job", "--for", "bbo"), "Did you mean 'bob'?"),
        (("add", "  "), "needs a title"),
        (("add", "x" * 501), "over 500 characters"),
        (("add", "Job", "--details", "x" * 6001), "over 6,000 characters"),
        (("add", "Job", "--after", "7"), "no task 7"),
        (("add", "Job", "--file", "../.env"), "not a path inside the workspace"),
        (("show", str(10**30)), "no task"),
        (("cancel", "1"), "no task 1"),
    ],
)
def test_a_mistaken_command_says_why_and_adds_nothing(team, args, cause):
    assert cause in team.refused("task", *args)
    assert team.json("task", "list") == []
    assert team.events("task.added") == []


def test_the_owner_adds_lists_assigns_and_cancels_on_record_even_before_launch(make_lab):
    lab = make_lab(TEAM)
    lab.cli("task", "add", "Plan \x1b[2J it")
    lab.cli("task", "add", "Build", "--for", "bob", "--after", 1, "--check", "true")
    lab.cli("task", "assign", 2, "cat")
    listed = lab.cli("task", "list").stdout
    assert "\x1b" not in listed
    assert "cat  Build  (after 1)" in listed
    lab.cli("task", "cancel", 1, "--why", "No such company")
    assert [(row["id"], row["state"]) for row in lab.json("task", "list")] == [("1", "cancelled"), ("2", "cancelled")]
    assert "No such company" in lab.cli("task", "show", 1).stdout
    cancelled = lab.events("task.cancelled")[0]
    assert (cancelled.actor, cancelled.data["intervention"]) == (OWNER, True)
