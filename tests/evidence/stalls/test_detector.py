import pytest

from solvent.evidence.stalls.detector import StallWatch
from solvent.evidence.stalls.verdicts import explain, stalls
from solvent.evidence.steps import Step
from tests.evidence.stalls.histories import (
    HEALTHY,
    HEALTHY_COMMITS,
    STALLED,
    STALLED_COMMITS,
    commit,
    edit,
    feature,
    messy_history,
    quiet,
    topic,
    written_histories,
)


def judge(shifts):
    watch = StallWatch()
    return [watch.see(shift) for shift in shifts]


@pytest.mark.parametrize("name", STALLED)
@pytest.mark.parametrize("before", [0, 5])
def test_a_stall_is_seen_within_three_shifts(name, before):
    work = [HEALTHY["building"](n) for n in range(100, 100 + before)]
    for length in (3, 20):
        assert list(stalls(judge(work + [STALLED[name](n) for n in range(length)]))) == [range(before, before + length)]


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_work_is_never_a_stalled_shift(name):
    assert [n for n, verdict in enumerate(judge(map(HEALTHY[name], range(20)))) if verdict.stalled] == []


def test_two_quiet_shifts_between_pieces_of_work_are_no_stall():
    shifts = [STALLED["notes alone"](n) if n % 3 else HEALTHY["building"](n) for n in range(24)]
    assert list(stalls(judge(shifts))) == []


def test_a_stray_edit_does_not_split_a_stall():
    shifts = [HEALTHY["building"](n) if n == 5 else STALLED["notes alone"](n) for n in range(10)]
    assert list(stalls(judge(shifts))) == [range(10)]


def test_touching_up_a_page_now_and_then_does_not_hide_a_stall():
    shifts = [[edit("about.html", "a", topic(n))] if n % 3 == 2 else STALLED["notes alone"](n) for n in range(20)]
    assert list(stalls(judge(shifts))) == [range(20)]


def test_commits_that_show_nothing_do_not_join_two_stalls():
    idle = [Step("commit", f"Wake {n}: waiting for the owner") for n in range(10)]
    commits = idle + [Step("commit", f"Digest for {n} March") for n in range(1, 41)] + idle
    assert list(stalls(judge([step] for step in commits))) == [range(10), range(50, 60)]


def test_the_explanation_says_what_was_done_and_to_what():
    why = explain(judge(map(STALLED["one inbox, reworded notes"], range(4))))
    assert why == (
        "It changed only its own notes, went back to the same few targets and learned nothing, "
        "and kept circling one blocker. Most often: inbox.txt (4 times), MEMORY.md (4 times)."
    )


@pytest.mark.parametrize("work", HEALTHY_COMMITS)
def test_healthy_commits_are_no_stall(work):
    assert list(stalls(judge([HEALTHY_COMMITS[work](n)] for n in range(90)))) == []


@pytest.mark.parametrize("stall", STALLED_COMMITS)
def test_findings_cover_most_of_a_messy_stall_and_little_else(stall):
    wrong = healthy = covered = stalled = 0
    for seed, work in enumerate(list(HEALTHY_COMMITS) * 2):
        commits, labels = zip(*messy_history(stall, work, seed), strict=True)
        found = {index for span in stalls(judge([step] for step in commits)) for index in span}
        covered += sum(labels[index] for index in found)
        stalled += sum(labels)
        wrong += sum(not labels[index] for index in found)
        healthy += labels.count(False)
    assert covered > 0.6 * stalled
    assert wrong < 0.02 * healthy


def test_findings_cover_most_of_the_stalls_that_each_wake_words_anew_and_hardly_any_work():
    covered = stalled = 0
    for name, history in written_histories().items():
        commits, labels = zip(*history, strict=True)
        found = [labels[index] for span in stalls(judge([step] for step in commits)) for index in span]
        assert found.count(False) <= 1, name
        covered += sum(found)
        stalled += sum(labels)
    assert covered > 0.7 * stalled


@pytest.mark.parametrize("output", [None, [], "[main 1a2b3c4] Done\n 1 file changed"])
def test_commits_that_list_no_files_are_judged_by_what_they_admit(output):
    messages = [*(f"Invoices for {topic(n)}" for n in range(20)), *map(quiet, range(20))]
    (found,) = stalls(judge([Step("commit", message, output)] for message in messages))
    assert found.start >= 20 and len(found) > 15


def test_a_job_that_goes_on_refreshing_data_for_a_while_is_no_stall():
    refresh = commit("Refresh the figures", "site/state.json")
    commits = [step for n in range(9) for step in (feature(n), refresh)] + [refresh] * 8
    assert list(stalls(judge([step] for step in commits))) == []
    assert len(list(stalls(judge([step] for step in commits + [refresh] * 20)))) == 1
