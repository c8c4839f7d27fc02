from datetime import timedelta

from solvent.ops import pruner
from solvent.shift.transcript import Transcript
from solvent.store.log import ERASED
from solvent.venture import charter, shifts
from tests.lab import finish, shell
from tests.ops.backup.archives import traces
from tests.ops.erase.test_erasure import every_screen_reads, interrupted


def test_pruning_drops_old_transcripts_and_keeps_what_is_still_needed(lab, monkeypatch):
    monkeypatch.setattr(pruner, "RECENT_SHIFTS", 1)
    venture = lab.venture
    lab.wake(shell("echo old-$((6*7)); head -c 9000 /dev/urandom | base64"), shell("echo same"), finish("First steps."))
    lab.wake(shell("echo same"), shell("echo recent-$((6*7))"))
    shift, constitution = interrupted(venture, "The open shift's brief."), charter.constitution(venture)
    assert lab.json("prune", "--days", "30")["bodies"] == 0
    lab.clock.advance(timedelta(days=31))
    books, done = lab.json("books"), lab.json("prune", "--days", "30")
    assert done["bodies"] > 0 and not traces(lab.root, "old-42")
    texts = [venture.log.body(event.body).strip() for event in lab.events("tool.finished")]
    assert texts[:2] == [ERASED, "same"] and "recent-42" in texts
    assert Transcript(venture, shift).system == "# Rules\nBe fair." and charter.constitution(venture) == constitution
    assert lab.json("books") == books and "First steps" in lab.cli("memory", "search", "first steps").stdout
    every_screen_reads(lab)
    assert lab.wake().shift == shift.id


def test_pruning_does_not_lock_the_database_against_a_shift_at_work(lab, monkeypatch):
    rebuilt = []
    monkeypatch.setattr(pruner, "compact", rebuilt.append)
    with shifts.lease(lab.launch().open(), "operator"):
        assert "operator is at work" in lab.cli("prune").stdout and not rebuilt
    assert lab.json("prune")["not_rebuilt"] is None and rebuilt
