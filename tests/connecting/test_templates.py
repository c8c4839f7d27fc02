"""Each template, from `init` through `connect` to its first result."""

from datetime import timedelta
from decimal import Decimal

import pytest

from solvent.core.errors import SolventError
from solvent.owner import settings_file
from solvent.owner.connecting import from_afar, walk
from solvent.rehearsal.services import search
from solvent.runtime import launch
from tests.lab import MODEL_KEY, act, finish


def founded(lab, template, *options):
    """In the lab's place, on its model and clock."""
    model = lab.tables["models"]["main"]
    lab.root = lab.root.with_name(template)
    lab.cli("init", lab.root, "--yes", "--template", template, *options)
    lab.venture = lab.open()
    settings_file.change(lab.venture, {"models.main": {"api": None, **model}, "memory.model": "none"})
    settings_file.put_secrets(lab.venture, {"MODEL_KEY": MODEL_KEY})


def connect(lab, *args, key=None):
    output = lab.cli("connect", *args, input=key).output
    lab.venture.refresh()
    return output


def lacking(lab):
    needs = (need for need in lab.json("status")["needs_you"] if need["kind"] == "not_connected")
    return [remedy["command"].split()[-1] for need in needs for remedy in need["remedies"]]


def test_research_waits_for_its_data_and_then_reports_with_no_decision_of_the_owners(lab, tmp_path):
    founded(lab, "research", "--about", "Which town pays most?")
    assert "market pays" not in lab.venture.folder.mission.read_text() and lacking(lab) == ["dataset", "researcher"]
    launch.prepare(lab.venture, start_at_once=True)
    lab.clock.advance(timedelta(hours=25))
    lab.pass_time(minutes=2)
    mission = lab.json("mission")
    assert (mission["state"], mission["objectives"], lab.model.count) == ("new", ["Which town pays most?"], 0)

    assert "solvent_" in connect(lab, "researcher", "--where", "outside") and lacking(lab) == ["dataset"]
    connect(lab, "researcher")
    assert lacking(lab) == ["dataset", "search"]
    finder = lab.stack.enter_context(search.SearchService(lambda _: []))
    connect(lab, "search", "--provider", "brave", "--base-url", finder.url, key=search.KEY)
    (data := tmp_path / "towns.csv").write_text("town,paid\nLeeds,30\nYork,12\n")
    setup = walk.find(lab.venture, "dataset")
    asked = from_afar.submit(lab.venture, setup, from_afar.Progress(lab.venture.edit_stamp), 0, {"source": str(data)})
    with pytest.raises(SolventError, match="read a file on the server"):
        from_afar.screen_at(lab.venture, setup, asked)
    assert "2 rows" in connect(lab, "dataset", "--source", f"'{data}'") and not lacking(lab)

    lab.play(
        *(act("mission.ask", question="Why does Leeds pay more?"), finish()),
        *(act("web.search", query="Leeds prices"), act("task.submit", id=1, summary="UNKNOWN."), finish()),
        act("dataset.query", sql="SELECT max(paid) FROM market"),
        act("mission.end", why="Answered.", text="The most paid is 30 [query 1]."),
    )
    lab.pass_time(minutes=10)
    assert lab.json("mission", "report")["final"] and not lab.json("requests")


def test_all_six_of_a_studio_work_on_its_first_day(lab):
    founded(lab, "studio")
    assert lacking(lab) == ["search", "mail", "stripe", "cloudflare"]
    team = lab.venture.settings.staff[1:]
    tasks = [act("task.add", title=f"First work of {name}", **{"for": name}) for name in team]
    lab.play(*tasks)
    launch.prepare(lab.venture, start_at_once=True)
    lab.pass_time(minutes=30)


def test_a_survivors_rent_is_in_its_own_currency(lab):
    founded(lab, "survivor", "--currency", "JPY", "--rate", "150", "--budget", "3000")
    assert lab.venture.settings.money.rent_per_day == Decimal("34.5")


def test_a_venture_that_declares_nothing_is_told_and_not_alarmed(lab):
    from solvent.ops.doctor.setup import mission

    (check,) = mission(lab.venture)
    assert check.result == "warn" and "cannot find buyers, reach buyers, be paid or deliver" in check.detail
    assert "solvent connect stripe" in connect(lab) and not lacking(lab)
    lab.edit("[mission]\nhours = 2")
    assert "read its data" in next(mission(lab.venture)).detail and "be paid" not in connect(lab)
    lab.pass_time(minutes=1)
    assert lab.json("mission")["state"] == "open" and not lacking(lab)
    lab.edit("[venture]\nneeds = []")
    assert not list(mission(lab.venture))
