"""Whatever is done to a statement, it is read or refused with a reason."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from solvent.books import movements, statement_import
from solvent.books.statements import Options
from solvent.core.errors import SolventError
from solvent.owner import verify

SAMPLES = [path.read_bytes() for path in sorted(Path(__file__).with_name("statements").iterdir())]
SCRAPS = [
    *(b"", b'"', b",", b";", b"\n", b"\r", b"\0", b"\xff\xfe", b"\x81", b"-", b"(", b".", b"0", b"9" * 11, b"1e9"),
    *(b"+99:99", b"Z", b" 25:61", b"0001", b"Amount", b"Date", b"Total", "£٣²€\u2028".encode(), b"x" * 140_000),
]
SPLICES = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(range(len(SCRAPS)))), max_size=4)


class Undo(Exception):
    pass


def test_a_spoiled_statement_is_taken_whole_and_once_or_not_at_all(make_lab):
    venture = make_lab('[venture]\ncurrency = "GBP"\n[money]\nrates = { USD = 0.8 }').launch().venture

    def take(content):
        try:
            done = statement_import.take_in(venture, content, Options())
        except SolventError:
            assert not movements.latest(venture, 10**6, every=True)
        else:
            assert (
                sum(row.net for row in movements.latest(venture, 10**6, every=True)) == done.money_in - done.money_out
            )
            assert statement_import.take_in(venture, content, Options()).imported == 0
        raise Undo

    @settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(SAMPLES), SPLICES)
    def spoil(content, splices):
        for share, length, scrap in splices:
            at = int(share * len(content))
            content = content[:at] + SCRAPS[scrap] + content[at + length :]
        with pytest.raises(Undo), venture.store.write():
            take(content)

    spoil()
    assert verify.faults(venture) == []
