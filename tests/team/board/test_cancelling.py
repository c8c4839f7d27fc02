import threading

import pytest

from solvent.core.events import OWNER
from solvent.gate import requests
from solvent.runtime import scheduler
from solvent.team.board import changes, owner_commands, tasks
from solvent.venture import shifts, wakes
from tests.lab import act, eventually, finish, shell

TEAM = "".join(f'[agents.{name}]\nschedule = "events"\n' for name in ("ann", "bob", "cat"))
ASK = act("request.help", question="Which colour?")


@pytest.fixture
def team(make_lab):
    return make_lab(TEAM).launch()


def cancelling(lab, number, then):
    """A reply that is on its way when the owner cancels."""

    def reply(seen):
        owner_commands.cancel(lab.open(), number)
        return then

    return reply


def test_the_running_command_its_shift_its_request_and_its_subtasks_all_end(team):
    owner_commands.add(team.venture, "Paint it", "ann")
    began, said = team.venture.folder.workspace / "began", []

    def cancel():
        eventually(began.exists)
        said.append(owner_commands.cancel(team.open(), 1).sentence())

    (owner := threading.Thread(target=cancel)).start()
    worked = team.wake(ASK, act("task.add", title="Buy paint", agent="bob"), shell("touch began; sleep 600"), ASK)
    owner.join()
    assert (worked.outcome, worked.reason, worked.steps) == ("stopped", "Task 1 was cancelled.", 3)
    assert said == ["Cancelled task 1. Cancelled with it: task 2. Stopped: shift 1. Withdrawn: request 1."]
    team.pass_time(minutes=10)
    assert team.model.count == 3 and not requests.pending(team.venture)


@pytest.mark.parametrize("queued", [False, True])
@pytest.mark.parametrize(("agent", "by"), [("ann", OWNER), ("bob", OWNER), ("bob", "ann")])
def test_a_task_that_had_not_begun_starts_no_shift(team, agent, by, queued):
    changes.add(team.venture, "Paint it", agent, by=by)
    if queued:
        scheduler.tick(team.venture)
    changes.cancel(team.venture, 1, "No need.", by=by)
    team.pass_time(minutes=10)
    assert team.model.count == 0 and not shifts.all_open(team.venture)


@pytest.mark.parametrize("queued", [False, True])
def test_a_wake_for_something_else_stands(team, queued):
    team.cli("tell", "Hello.")
    owner_commands.add(team.venture, "Paint it", "ann")
    if queued:
        scheduler.tick(team.venture)
    owner_commands.cancel(team.venture, 1)
    team.pass_time(minutes=10)
    assert team.model.count == 1 and "Hello." in team.model.seen[0].brief


def test_another_task_of_the_same_agent_goes_on_and_keeps_the_request_that_may_be_its_own(team):
    for title in ("Paint it", "Sell it"):
        owner_commands.add(team.venture, title, "ann")
    assert team.wake(ASK, cancelling(team, 1, shell("touch painted"))).outcome == "stopped"
    assert not (team.venture.folder.workspace / "painted").exists()
    assert wakes.timing(team.venture, "ann").woken and len(requests.pending(team.venture)) == 1
    assert owner_commands.cancel(team.venture, 2).requests == [1]
    assert not wakes.timing(team.venture, "ann").woken


def test_a_shift_is_stopped_for_a_task_that_reached_it_midway_and_for_no_other_agents(team):
    def giving(seen):
        for agent in ("bob", "ann"):
            owner_commands.add(team.open(), "Paint it", agent)
        return shell("true")

    worked = team.wake(ASK, giving, cancelling(team, 1, shell("true")), cancelling(team, 2, shell("true")))
    assert (worked.outcome, worked.reason) == ("stopped", "Task 2 was cancelled.")
    assert len(requests.pending(team.venture)) == 1, "it was asked before there was a task"


def test_an_agent_that_cancels_its_own_task_finishes_its_shift(team):
    changes.add(team.venture, "Paint it", "ann", by="ann")
    assert team.wake(act("task.cancel", id=1, why="No need."), finish()).outcome == "finished"
    assert tasks.get(team.venture, 1).state == "cancelled"


def test_the_answer_to_a_cancelled_tasks_request_wakes_nobody(team):
    owner_commands.add(team.venture, "Paint it", "ann")
    team.wake(ASK, finish())
    team.cli("reject", 1, "--why", "Any.")
    owner_commands.cancel(team.venture, 1)
    team.pass_time(minutes=10)
    assert team.model.count == 2
