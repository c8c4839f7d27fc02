"""Every figure that can be tapped leads to that figure, and to lines that add up to it."""

import re
from decimal import Decimal
from html import unescape

import pytest

from solvent.books import funds
from solvent.models.session import ModelCall
from solvent.owner import transcripts
from solvent.owner.books import figure_entries
from solvent.venture import shifts
from tests.lab import finish, shell
from tests.room.room import figures, links, words

NUMBER = r"\u2212?\d[\d,]*\.\d+"


def numbers(html):
    return [Decimal(it.replace("\N{MINUS SIGN}", "-").replace(",", "")) for it in re.findall(NUMBER, words(html))]


def lines(html, card):
    rows = re.findall(r"<li.*?</li>", html.partition(f'id="{card}"')[2].partition("</section>")[0], re.DOTALL)
    return [numbers(row)[-1] for row in rows]


def tappable(html):
    found = re.findall(r'<a [^>]*href="/s/\w+(/books/(?!export)[^"]*)"[^>]*>(.*?)</a>', html, re.DOTALL)
    shown = ((path, re.sub(r'<span class="note">.*', "", text, flags=re.DOTALL)) for path, text in found)
    return {unescape(path): numbers(text)[-1] for path, text in shown if numbers(text)}


def test_each_figure_leads_to_itself_and_to_lines_that_add_up(shared_shop, monkeypatch):
    monkeypatch.setattr(figure_entries, "MOST_ENTRIES", 9)
    room = shared_shop
    moments = [room.lab.events(kind)[-1].seq for kind in ("model.started", "order.placed")]
    pages = ["/books", "/live", *(f"/replay?at={seq}" for seq in moments)]
    tapped = {path: amount for page in pages for path, amount in tappable(room.page(page)).items()}
    assert len(tapped) > 40 and tapped[f"/books/held?at={moments[0]}"] > 0
    for path, amount in tapped.items():
        html = room.page(path)
        for _ in range(2):
            (total,) = numbers(figures(html)["total"])
            assert abs(total) == abs(amount), path
            assert abs(sum(lines(html, "entries")) - total) < Decimal("0.005"), path
            if not (earlier := [link for link in links(html) if "before=" in link]):
                break
            html = room.page(earlier[0])


def test_a_day_or_moment_out_of_range_is_no_fault(shared_shop):
    for query in ("until=9999-12-31", "day=0001-01-01", f"at={10**30}", "at=-1&before=1", "before=999999999"):
        assert "total" in figures(shared_shop.page(f"/books/economic?{query}"))


def test_the_capital_card_adds_up(shared_shop):
    *parts, available = lines(shared_shop.page("/books"), "capital")
    assert len(parts) > 3 and abs(sum(parts) - available) < Decimal("0.005")


def test_the_requests_that_waited_at_a_moment_are_listed(shared_shop):
    seq = shared_shop.lab.events("request.opened")[0].seq
    assert f"/replay/requests?at={seq}" in links(shared_shop.page(f"/replay?at={seq}"))
    assert "Broken links on your pricing pages" in shared_shop.page(f"/replay/requests?at={seq}")
    assert figures(shared_shop.page(f"/replay/requests?at={seq - 1}"))["total"] == "0"


class Killed(BaseException): ...


@pytest.mark.parametrize("lost", [1, 2])
def test_a_call_lost_to_a_restart_has_a_row_of_its_own_and_the_rows_add_up(room, monkeypatch, lost):
    lab, run, calls = room.lab, ModelCall.run, []

    def dying(self, call):
        calls.append(call)
        if len(calls) == lost:
            raise Killed
        return run(self, call)

    def rows_add_up():
        html = room.page("/shifts/1")
        rows = re.findall(r'data-figure="step">(.*?)</small>', html)
        return abs(sum(numbers(row)[0] for row in rows) - numbers(figures(html)["cost"])[0]) < Decimal("0.005")

    monkeypatch.setattr(ModelCall, "run", dying)
    with pytest.raises(Killed):
        lab.wake(shell("echo one"), finish())
    assert rows_add_up() and "Held for a call under way" in room.page("/shifts/1")
    lab.wake()
    steps = [step for step in transcripts.transcript(lab.venture, 1).steps if step.cost]
    assert [bool(step.apart) for step in steps] == [place == lost for place in (1, 2, 3)]
    assert sum(step.cost for step in steps) == shifts.get(lab.venture, 1).cost == funds.position(lab.venture).spent
    assert rows_add_up() and "A model call that gave no answer" in room.page("/shifts/1")
