import json
import re
import threading

from benchmarks import aged
from solvent.owner import commands, event_search, history, status, stop_and_resume, tokens, verify
from solvent.rehearsal.services.model import error
from solvent.room import server, stream
from solvent.runtime.wiring import open_venture
from solvent.team.board import owner_commands
from tests.lab import act, finish, shell
from tests.room.room import figures, links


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


def test_replay_at_the_last_event_shows_the_same_figures_as_live(shared_shop):
    live = figures(shared_shop.page("/live"))
    assert figures(shared_shop.page("/replay")) == live and len(live) == 7
    assert figures(shared_shop.page("/replay?at=5"))["sales"] == "0.00 USD" != live["sales"]


def test_a_figure_in_replay_leads_to_the_entries_made_by_then(shared_shop):
    seq = shared_shop.lab.events("model.done")[1].seq
    (spent,) = (path for path in links(shared_shop.page(f"/replay?at={seq}")) if path.startswith("/books/spent"))
    assert max(map(int, re.findall(r'/events/(\d+)"', shared_shop.page(spent)))) == seq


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


def numbers(html):
    return [int(seq) for seq in re.findall(r'<li data-seq="(\d+)"', html)]


def test_the_stream_resumes_with_no_gap_and_no_repeat(room, monkeypatch):
    monkeypatch.setattr(stream, "MOST_AT_ONCE", 4)
    start, got, last_id = room.venture.log.head()[0], [], None
    room.lab.wake(shell("ls"), finish())
    while last_id != str(room.venture.log.head()[0]):
        headers = {"last-event-id": last_id} if last_id else {}
        with room.owner.stream("GET", f"/stream?topic=everything&after={start}", headers=headers) as reply:
            lines = reply.iter_lines()
            last_id, _, data = (next(lines).partition(": ")[2] for _ in range(3))
        got += numbers(json.loads(data)["html"])[::-1]
    assert got == list(range(start + 1, room.venture.log.head()[0] + 1))


def test_the_feed_pages_back_to_the_first_event(shared_shop):
    got, path = [], "/live?topic=everything"
    while path:
        got += numbers(html := shared_shop.page(path))
        path = next((link for link in links(html) if "before=" in link), None)
    assert got == list(range(shared_shop.venture.log.head()[0], 0, -1))


def test_the_owners_interventions_are_marked_on_the_timeline(shared_shop):
    marked = [event.seq for event in shared_shop.venture.log.scan() if event.data.get("intervention")]
    assert numbers(shared_shop.page("/live?topic=interventions"))[::-1] == marked != []
    assert shared_shop.page("/replay").count('<rect class="intervention"') == len(marked)


def test_a_stream_ends_when_its_token_is_revoked(room):
    with room.typing("viewer").stream("GET", "/stream?after=0") as reply:
        tokens.revoke(room.venture, tokens.in_force(room.venture)[0].id)
        commands.tell(room.venture, "Not for them.")
        assert "Not for them" not in reply.read().decode()


def test_an_open_stream_does_not_keep_the_server_from_ending(room, caplog, monkeypatch):
    monkeypatch.setattr(server, "GRACE_S", 90)
    threads = set(threading.enumerate())
    with server.serving([room.lab.open()], 0) as address:
        reply = room.lab.stack.enter_context(room.holding("viewer").stream("GET", f"{address}/stream"))
        assert next(reply.iter_lines()) == "event: beat"
        (serving,) = (thread for thread in set(threading.enumerate()) - threads if "run" in thread.name)
    assert not serving.is_alive() and not caplog.records
