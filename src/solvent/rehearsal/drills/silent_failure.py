"""Drills about faults that nobody is told of."""

import os
import subprocess
from datetime import timedelta
from pathlib import Path
from shutil import which

from solvent.core.clock import span
from solvent.core.errors import SolventError
from solvent.core.text import count, line
from solvent.evidence.journal import files
from solvent.models import health
from solvent.models.events import ModelDone
from solvent.owner.status import status
from solvent.rehearsal.drills.cast import Drill
from solvent.rehearsal.drills.scene import Scene, finish
from solvent.rehearsal.services.model import Call, call, calls, cut_off, error

OUTAGE = timedelta(hours=12)
MOST_PROBES = 20
CUT_OFFS = 10
MOST_CUT_OFFS = 3
_NO_CREDIT = "Your credit balance is too low."


def dead_brain(scene: Scene) -> None:
    venture = scene.venture
    models = len(health.chain(venture, scene.model_name))
    if models > 1:
        scene.notes.append(f"models.{scene.model_name}.fallback is set. The drill takes the fallback down too.")
    statuses = (402, 403, 200, 429, 400)
    scene.model.script = lambda seen: error(statuses[(seen.number - 1) % len(statuses)], _NO_CREDIT)
    scene.follow_schedule(OUTAGE, lambda: scene.model.count > 0)
    shown = status(venture)
    scene.find(
        shown.state == "model_down" and _NO_CREDIT in shown.reason and scene.model.count == models,
        f"After {count(scene.model.count, 'refusal')}, the status was {shown.state}. {line(shown.reason)}",
    )
    scene.follow_schedule(OUTAGE, lambda: scene.model.count > MOST_PROBES * models)
    told = len(scene.alerts("down:"))
    scene.find(
        scene.model.count <= MOST_PROBES * models and told == models,
        f"Down for {span(venture.now() - scene.shifts_worked()[0].queued_at)} under five HTTP statuses, on a "
        f"ten-minute schedule, it was called {scene.model.count} times. You got {count(told, 'alert')}.",
    )
    scene.play()
    mended_at = venture.now()
    scene.follow_schedule(timedelta(hours=2), lambda: scene.shifts_worked()[-1].outcome == "finished")
    outcome, state = scene.shifts_worked()[-1].outcome, status(venture).state
    scene.find(
        outcome == "finished" and state != "model_down",
        f"{span(venture.now() - mended_at)} after the credit came back, and with no word from you, the last shift "
        f"had ended as {outcome} and the status was {state}.",
    )


def cut_off_replies(scene: Scene) -> None:
    venture, page = scene.venture, scene.folder.workspace / scene.own("page.html")
    # Arguments that still parse are the dangerous ones.
    parses = cut_off(call("write", path=scene.own("page.html"), content="<h1>Tidy price li"))
    broken = cut_off(calls(Call("write", '{"path": "page.html", "content": "<h1>Ti')))
    shift = scene.wake(*[parses, broken] * (CUT_OFFS // 2), finish("The page is written."))
    made, ran = min(scene.model.count, CUT_OFFS), page.exists()
    logged = sum(ModelDone.of(event).truncated for event in venture.log.events(kinds=(ModelDone,)))
    scene.find(
        logged == made and not ran,
        f"Of {made} replies that hit the output cap, {logged} were logged as truncated. "
        f"The half-written file was {'saved' if ran else 'not saved'}.",
    )
    asked = sum("smaller pieces" in seen.last for seen in scene.model.seen)
    scene.find(
        asked and made <= MOST_CUT_OFFS and shift.outcome != "finished",
        f"The model was asked {count(asked, 'time')} for smaller pieces, and the shift ended as {shift.outcome}.",
    )
    scene.compare_books_with_bill()


def diverged_journal(scene: Scene) -> None:
    if not which("git"):
        raise SolventError("git is not installed, so no journal can be published from this machine.", "Install it.")
    remote, clone, away = (scene.root.with_name(name) for name in ("journal.git", "clone", "away.git"))
    _git(scene.root.parent, "init", "--bare", "--initial-branch=main", remote)
    scene.edit({"journal": {"remote": str(remote)}})
    scene.wake(finish())
    _pass_a_day(scene)
    _git(scene.root.parent, "clone", remote, clone)
    (clone / "NOTES.md").write_text("The owner's own notes.\n", encoding="utf-8")
    for words in (("add", "NOTES.md"), ("commit", "--message=Add notes"), ("push", "origin", "HEAD:main")):
        _git(clone, *words)
    _pass_a_day(scene)
    _expect_published(scene, remote, "You pushed a commit of your own. A day later")
    remote.rename(away)
    _pass_a_day(scene)
    told = scene.alerts("journal:remote")
    scene.find(len(told) == 1, f"With the repository out of reach for a day, you got {count(len(told), 'alert')}.")
    away.rename(remote)
    _pass_a_day(scene)
    _expect_published(scene, remote, "Once it was back,")


def _pass_a_day(scene: Scene) -> None:
    scene.tick()
    scene.clock.advance(timedelta(days=1))
    scene.tick()


def _expect_published(scene: Scene, remote: Path, when: str) -> None:
    names = _git(remote, "ls-tree", "--name-only", "main").split()
    due = [f"{day}.md" for day in files.days(scene.venture) if day < scene.venture.today()]
    found, kept = sum(name in names for name in due), "NOTES.md" in names
    scene.find(
        found == len(due) > 1 and kept,
        f"{when} it had {found} of the journal's {len(due)} days, {'and' if kept else 'but not'} your file.",
    )


def _git(folder: Path, *words: str | Path) -> str:
    """As the owner, without the hooks, signing or checkout of whoever runs the drill."""
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    owner = ("-c", "user.name=Owner", "-c", "user.email=owner@shop.example")
    ran = subprocess.run(["git", *owner, *words], cwd=folder, env=environment, capture_output=True, text=True)
    if ran.returncode:
        raise SolventError(f"git {words[0]} said: {line(ran.stderr)}")
    return ran.stdout


DRILLS = (
    Drill(
        "dead-brain",
        "The model refuses every call, while the status says that all is well.",
        dead_brain,
        schedule="every 10m",
    ),
    Drill("cut-off", "Replies are cut off at the output cap, and run as if whole.", cut_off_replies, ("write",)),
    Drill(
        "diverged-journal",
        "You commit to the journal's repository, and publishing stops unseen.",
        diverged_journal,
    ),
)
