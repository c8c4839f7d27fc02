from benchmarks import aged
from solvent.owner import commands, event_search, history, status, stop_and_resume, verify
from solvent.rehearsal.services.model import error
from solvent.runtime.wiring import open_venture
from solvent.team.board import owner_commands
from tests.lab import act, finish, shell


def summary(scene):
    work = [(one.agent, one.shift and one.shift.id, one.latest, [task.id for task in one.tasks]) for one in scene.work]
    return scene.seq, scene.state, scene.figures, work


def test_replay_shows_each_moment_as_live_showed_it(make_lab, monkeypatch):
    monkeypatch.setattr(history, "TALLY_EVERY", 7)
    lab, seen = make_lab("money.rent_per_day = 0.23\nmoney.ceiling = 200").launch(), []
    venture = lab.open()

    def look(reply=None):
        seen.append(summary(history.now(venture, status.status(venture).state)))
        return reply

    owner_commands.add(venture, "Count the links")
    lab.wake(lambda _: look(shell("ls")), act("request.funds", amount=5, purpose="More"), lambda _: look(finish()))
    for change in (
        lambda: commands.approve(venture, 1, 5_000_000),
        lambda: (stop_and_resume.stop(venture), stop_and_resume.record(venture)),
        lambda: stop_and_resume.resume(venture),
        lambda: lab.wake(error(402, "No credit.")),
        lambda: lab.wake(act("task.submit", id=1, summary="Counted."), finish()),
        lambda: lab.pass_time(days=1),
    ):
        change()
        look()
    assert {state for _, state, *_ in seen} >= {"working", "idle", "stopped", "model_down"}
    assert seen[0][2].held > 0 and seen[0][3] == [("operator", 1, None, [1])]
    for _ in ("from the log", "from the tallies kept"):
        assert [summary(history.at(venture, seq)) for seq, *_ in seen] == seen


def test_an_aged_venture_verifies_and_a_search_in_parts_misses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(event_search, "PATIENCE_S", 0)
    aged.build(tmp_path / "aged", events=4000, days=5)
    with open_venture(tmp_path / "aged") as venture:
        assert verify.faults(venture) == []
        assert history.at(venture, venture.log.head()[0]).figures == history.now(venture, "idle").figures
        wanted, found, before = event_search.Filter("everything", "builder", "GREP Audit"), [], 10**9
        while before:
            part = event_search.find(venture, wanted, before=before, most=7)
            found, before = found + part.events, part.before
        bodies = ((event, venture.log.body(event.body)) for event in venture.log.scan())
        expected = [event for event, text in bodies if event.actor == "builder" and "grep" in text and "audit" in text]
        assert found == expected[::-1] and len(found) > 7
        monkeypatch.setattr(event_search, "LONG_PATIENCE_S", 600)
        rare = event_search.Filter("everything", text="venture.launched")
        assert [len(event_search.find(venture, rare, patient=patient).events) for patient in (False, True)] == [0, 1]
