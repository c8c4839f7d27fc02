import json
import re
import threading

from solvent.owner import commands, tokens
from solvent.room import server, stream
from tests.lab import finish, shell
from tests.room.room import figures, links


def test_replay_at_the_last_event_shows_the_same_figures_as_live(shared_shop):
    live = figures(shared_shop.page("/live"))
    assert figures(shared_shop.page("/replay")) == live and len(live) == 7
    assert figures(shared_shop.page("/replay?at=5"))["sales"] == "0.00 USD" != live["sales"]


def test_a_figure_in_replay_leads_to_the_entries_made_by_then(shared_shop):
    seq = shared_shop.lab.events("model.done")[1].seq
    (spent,) = (path for path in links(shared_shop.page(f"/replay?at={seq}")) if path.startswith("/books/spent"))
    assert max(map(int, re.findall(r"/events/(\d+)\?at=", shared_shop.page(spent)))) == seq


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
