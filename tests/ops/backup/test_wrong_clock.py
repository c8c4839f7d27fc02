from datetime import timedelta
from pathlib import Path


def test_a_backup_dated_ahead_is_pruned_before_the_real_ones(lab, key):
    lab.edit("[backup]\nkeep = 3")
    made = []
    for days in (400, -400, 1, 1):
        lab.clock.advance(timedelta(days=days))
        made.append(Path(lab.json("backup")["file"]))
    assert sorted((lab.root / "backups").iterdir()) == made[1:]
