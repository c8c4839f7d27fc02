"""A feature adds to the control room from its own folder."""

import sys

import pytest

from solvent.core.features import Listing
from solvent.runtime import wiring
from tests.room.room import Room, words

FILES = {
    "__init__.py": "",
    "pages.py": """
from fastapi import APIRouter
from solvent.gate.features import Feature
from solvent.owner.room_parts import ApiRoutes, Form, Page, Panel
from solvent.store.facts import Fact

RINGS = Fact[int]("rings", 0)

def bell(venture, shout: str = ""):
    return {"rings": RINGS.get(venture), "shout": shout}

def ring(venture, times: int):
    RINGS.put(venture, RINGS.get(venture) + times)
    return "Rung."

def make_router(ventures):
    (router := APIRouter()).get("/api/bell")(lambda: RINGS.get(ventures[0]))
    return router

FEATURE = Feature(
    Page("/bell", "bell.html", bell, label="Bell", after="Inbox"),
    Form("/bell/ring", ring),
    Panel("event", "bell_panel.html", bell),
    ApiRoutes(make_router),
)
""",
    "templates/bell.html": '{% extends "frame.html" %}{% block page %}{{ rings }} rings {{ shout }}{% endblock %}',
    "templates/bell_panel.html": "<div><dt>Rings by event {{ event.seq }}</dt> <dd>{{ rings }}</dd></div>",
}


@pytest.fixture
def room(lab, tmp_path, monkeypatch):
    (tmp_path / "room_bell" / "templates").mkdir(parents=True)
    for name, text in FILES.items():
        (tmp_path / "room_bell" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(wiring, "FEATURES", [*wiring.FEATURES, Listing("room_bell")])
    yield Room(lab.launch())
    del sys.modules["room_bell"], sys.modules["room_bell.pages"]


def test_a_feature_adds_a_page_a_form_a_panel_and_an_api_route(room):
    assert "Inbox Bell" in words(room.page("/"))
    assert [room.post("/bell/ring", times=2, once="a") for _ in "12"] == [(200, "Rung.")] * 2
    assert room.post("/bell/ring", times=-1)[0] == 400
    assert room.holding("viewer").post("/bell/ring", data={"times": 1}).status_code == 403
    assert "2 rings &lt;b&gt;" in room.page("/bell?shout=<b>")
    assert room.client().get("/bell").status_code == 401
    assert "Rings by event 1 2" in words(room.page("/events/1"))
    assert room.client().get("/api/bell").json() == 2
