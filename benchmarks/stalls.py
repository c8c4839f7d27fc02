"""How well and how fast loops and stalls are found.

    python -m benchmarks.stalls [HISTORY.jsonl[:FIRST-LAST,...] ...]

Each history is in the step format, with the line ranges of its known stalls. Every other line counts as healthy.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from pydoc_data.topics import topics

from solvent.audit.history import audit_path
from solvent.evidence.loops import LoopWatch
from solvent.evidence.stalls.detector import StallWatch
from solvent.evidence.stalls.verdicts import stalls
from tests.evidence.stalls import diffs
from tests.evidence.stalls import histories as made


def score(name, found, stalled, total):
    covered = f"{len(found & stalled)} of {len(stalled)} stalled steps covered"
    wrong, healthy = len(found - stalled), total - len(stalled)
    print(f"{name}: {covered}; {wrong} of {healthy} healthy steps flagged ({wrong / healthy:.1%})")


def labelled(argument):
    path, _, ranges = argument.partition(":")
    pairs = [map(int, pair.split("-")) for pair in ranges.split(",") if pair]
    stalled = {line for first, last in pairs for line in range(first, last + 1)}
    audit = audit_path(Path(path), print).audit
    found = {line for it in audit.findings for line in range(it.first.number, it.last.number + 1)}
    score(Path(path).name, found, stalled, audit.steps)


def made_up(name, histories):
    found, stalled, total = set(), set(), 0
    for history in histories:
        commits, labels = zip(*history, strict=True)
        watch = StallWatch()
        found |= {total + index for span in stalls([watch.see([step]) for step in commits]) for index in span}
        stalled |= {total + index for index, label in enumerate(labels) if label}
        total += len(labels)
    score(name, found, stalled, total)


def repositories(name, histories):
    """Each is the files of its commits, and the numbers of those that are stalled."""
    found, stalled, total = set(), set(), 0
    for commits, labels in histories:
        with tempfile.TemporaryDirectory() as folder:
            audit = audit_path(diffs.repository_of(Path(folder), commits), print).audit
        found |= {total + n for it in audit.findings for n in range(it.first.number, it.last.number + 1)}
        stalled |= {total + n for n in labels}
        total += audit.steps
    score(name, found, stalled, total)


def with_diffs():
    pairs = [(stall, language) for stall in diffs.STALLED_DIFFS for language in diffs.BLOCKED]
    histories = [(diffs.around_a_stall(*pair), range(6, 26)) for pair in pairs]
    repositories("repositories", histories + [(map(work, range(24)), ()) for work in diffs.HEALTHY_DIFFS.values()])
    paragraphs = ([it for it in text.split("\n\n") if len(it.split()) >= 20][:30] for text in topics.values())
    manuals = [it for it in paragraphs if len(it) >= 12]
    repositories(
        "Python's manual, a paragraph a commit, beside reworded notes",
        (([_drafted(it, n) for n in range(len(it))], ()) for it in manuals),
    )


def _drafted(paragraphs, n):
    notes = f"Wrote section {n}, which starts {' '.join(paragraphs[n].split()[:6])}. Continue the draft tomorrow."
    return {"draft.md": "\n\n".join(paragraphs[: n + 1]), "notes.md": notes}


def speed(name, step_at, count):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "steps.jsonl")
        with path.open("w") as file:
            file.writelines(made.as_line(step_at(n), shift=n // 20) for n in range(count))
        start = time.process_time()
        audit_path(path, print)
        print(f"audit, {count:,} {name} ({path.stat().st_size / 1e6:.0f} MB): {time.process_time() - start:.1f} s CPU")


def main():
    for argument in sys.argv[1:]:
        labelled(argument)
    pairs = [(stall, work) for stall in made.STALLED_COMMITS for work in made.HEALTHY_COMMITS]
    made_up("generated histories", (made.messy_history(*pair, seed) for seed, pair in enumerate(pairs * 3, 1000)))
    written = made.written_histories().values()
    made_up("written histories", written)
    bare = [[(replace(step, output=None), label) for step, label in history] for history in written]
    made_up("written histories, without their files", bare)
    with_diffs()
    texts = [made.prose(n, 1500)[:16_000] for n in range(100)]
    mixed = [step for n in range(40) for shift in (*made.HEALTHY.values(), *made.STALLED.values()) for step in shift(n)]
    for count in (10_000, 100_000):
        speed("mixed steps", lambda n: mixed[n % len(mixed)], count)
    speed(
        "new pages of 2 KB", lambda n: made.sh(f"cat page{n}.txt", f"{n} {texts[n % 100][n % 997 :][:2000]}"), 100_000
    )
    speed("pages of numbers", lambda n: made.sh(f"./page {n}", f"{n * 7},{n * 13},5\n" * 50), 100_000)
    commits = [step for history in written for step, _ in history]
    speed("commits", lambda n: commits[n % len(commits)], 100_000)
    speed("clock readings", lambda n: made.sh("./poll", f"no news at 10:{n % 60:02}, try {n}"), 100_000)
    speed("new pages of 16 KB", lambda n: made.sh(f"cat page{n}.txt", f"{n} {texts[n % 100][n % 997 :]}"), 10_000)
    steps = [made.sh("./report", f"{texts[0]}\nmade at 10:{n:04}") for n in range(2000)]
    watch, start = LoopWatch(), time.process_time()
    for step in steps:
        watch.see(step)
    print(f"loop watch, 16 KB outputs: {(time.process_time() - start) / len(steps) * 1000:.2f} ms a call")


if __name__ == "__main__":
    main()
