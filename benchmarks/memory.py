"""How well and how fast `solvent memory search` finds things.

    python -m benchmarks.memory locomo10.json [recall] [warm] [cold] [openclaw]

The data is LoCoMo (snap-research/LoCoMo, CC BY-NC 4.0), whose authors labelled the evidence for each question.
`warm` embeds 100,000 passages first, which takes minutes. `openclaw` needs that command on PATH.
"""

import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, datetime, timedelta
from pathlib import Path

SOLVENT = str(Path(sys.executable).with_name("solvent"))


def write(workspace, notes):
    (workspace / "memory").mkdir(parents=True, exist_ok=True)
    for path, lines in notes.items():
        (workspace / path).write_text("\n".join(lines) + "\n")


def venture(folder, notes):
    subprocess.run([SOLVENT, "init", folder, "--yes"], check=True, stdout=subprocess.DEVNULL)
    write(folder / "workspace", notes)
    return [SOLVENT, "-C", folder, "memory", "search"]


def turns(sample):
    talk = sample["conversation"]
    for session in filter(re.compile(r"session_\d+").fullmatch, talk):
        day = datetime.strptime(f"{talk[f'{session}_date_time'].split(' on ')[1]} Z", "%d %B, %Y %z").date()
        for turn in talk[session]:
            yield turn["dia_id"], f"memory/{day}.md", f"- {turn['speaker']}: {' '.join(turn['text'].split())}"


def recall(samples, scratch):
    """The mean share of a question's evidence turns among the first 10 hits, in categories 1 to 4."""
    shares = []
    for number, sample in enumerate(samples):
        notes, places = {}, {}
        for turn, path, text in turns(sample):
            notes.setdefault(path, []).append(text)
            places[turn] = (path, len(notes[path]))
        asked = [question for question in sample["qa"] if question["category"] < 5 and question["evidence"]]
        command = [*venture(scratch / f"recall{number}", notes), "-", "--json"]
        queries = "".join(f"{question['question']}\n" for question in asked)
        answers = subprocess.run(command, input=queries, stdout=subprocess.PIPE, text=True, check=True).stdout
        for question, answer in zip(asked, answers.splitlines(), strict=True):
            # Evidence that names no turn counts as missed.
            evidence = [places.get(turn) for turn in set(re.findall(r"[^\s;,]+", " ".join(question["evidence"])))]
            hits = {(hit["path"], hit["line"]) for hit in json.loads(answer)}
            shares.append(statistics.mean(place in hits for place in evidence))
    print(f"recall@10: {statistics.mean(shares):.3f} over {len(shares):,} questions")


def daily_notes(samples, days, each):
    texts, chance = [text for sample in samples for _, _, text in turns(sample)], random.Random(0)
    return {
        f"memory/{date(2024, 1, 1) + timedelta(day)}.md": [f"{chance.choice(texts)} ({day}.{n})" for n in range(each)]
        for day in range(days)
    }


def warm(samples, scratch):
    command = [*venture(scratch / "warm", daily_notes(samples, 1000, 100)), "-", "--json"]
    seconds = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as search:
        for question in [question for sample in samples for question in sample["qa"]][::6]:
            start = time.perf_counter()
            print(question["question"], file=search.stdin, flush=True)
            search.stdout.readline()
            seconds.append(time.perf_counter() - start)
    cuts = statistics.quantiles(seconds[1:], n=20)
    print(
        f"100,000 passages: indexed in {seconds[0]:.0f} s; median {cuts[9] * 1000:.0f} ms, p95 {cuts[18] * 1000:.0f} ms"
    )


def cpu_times(name, command, runs, query="adoption agencies", **options):
    """Each run is a new process, and the first has no index."""
    seconds = []
    for _ in range(runs):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        found = subprocess.run([*command, query], capture_output=True, text=True, check=True, **options)
        seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
        assert "memory/2024-" in found.stdout, found
    print(f"{name}: CPU {seconds[0]:.2f} s with no index, then {statistics.median(seconds[1:]):.2f} s")


def cold(samples, scratch):
    notes = daily_notes(samples, 125, 25)
    print(f"125 notes, {sum(len(line) + 1 for lines in notes.values() for line in lines) // 1000} KB")
    cpu_times("Solvent", venture(scratch / "cold", notes), 6)
    cpu_times("Solvent, for words in no note", venture(scratch / "unmatched", notes), 4, "orphanage paperwork")
    command = venture(scratch / "keywords", notes)
    with (scratch / "keywords/solvent.toml").open("a") as settings:
        settings.write('\n[memory]\nmodel = "none"\n')
    cpu_times("Solvent, keywords only", command, 6)


def openclaw(samples, scratch):
    """On the notes of `cold`, with no network. It has no embedding model of its own, so it goes by keyword."""
    state = scratch / "home/.openclaw"
    write(state / "workspace", daily_notes(samples, 125, 25))
    config = {"memory": {"search": {"provider": "none"}}, "logging": {"file": str(state / "log")}}
    (state / "openclaw.json").write_text(json.dumps(config))
    env = {"HOME": state.parent, "TMPDIR": state.parent, "PATH": os.environ["PATH"], "OPENCLAW_NO_AUTO_UPDATE": "1"}
    command = ["unshare", "--map-root-user", "--net", "openclaw", "memory", "search"]
    cpu_times("OpenClaw, keywords only", command, 4, env=env)


if __name__ == "__main__":
    data, *names = sys.argv[1:] or sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for measure in (recall, cold, openclaw, warm):
            if measure.__name__ in names or not names:
                measure(json.loads(Path(data).read_text()), Path(folder))
