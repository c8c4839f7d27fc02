"""Whatever a file holds, it is loaded or refused with a cause."""

import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from solvent.research.datasets import engine

QUICK = settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
CELLS = st.sampled_from(
    [
        *("", "a", "A", "Total", "n/a", "true", "1", "-0", "1,5", "1.234", "1e999", "(3", "$4", "5%", "9" * 40, "٣"),
        *("2026-01-15", "2026-13-45", "0000-00-00", "9999-12-31T23:59:59-23:59", "1/2/26", "1 Feb 2026 25:61"),
        *('"', '"a\nb"', "# x", "x:", "'", "\\", "snapshot", "line", "İ", "ß", "\0", ".5", "1,2,3", "(USD)"),
    ]
)
TABLES = st.builds(
    lambda head, rows, mark: "\n".join(map(mark.join, [head, *rows])),
    st.just(["k", "v"]) | st.lists(CELLS, max_size=3),
    st.lists(st.lists(CELLS, min_size=1, max_size=2), max_size=4),
    st.sampled_from(",;\t"),
)
VALUES = st.recursive(
    CELLS | st.sampled_from([None, True, 1, 10**40, 1e300, 1e-300, float("nan"), "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(CELLS | st.just("\ud800"), inner, max_size=2),
    max_leaves=4,
)
DOCUMENTS = st.builds(
    lambda rows, cut: json.dumps(rows)[:cut],
    st.lists(st.dictionaries(st.just("k") | CELLS, VALUES, max_size=2), max_size=3) | VALUES,
    st.none() | st.integers(0, 30),
)


@QUICK
@given(TABLES | DOCUMENTS)
def test_any_file_is_loaded_or_refused_in_the_loaders_own_words(tmp_path_factory, monkeypatch, text):
    monkeypatch.chdir(scratch := tmp_path_factory.mktemp("odd"))
    (scratch / "data").write_text(text)
    job = {"path": str(scratch / "data"), "scratch": str(scratch), "zone": "Europe/London", "known": {}, "text": []}
    answer = engine.answer("load", job | dict.fromkeys(("key", "dates", "decimal")))
    assert "Error" not in answer["error"][0] if "error" in answer else answer["size"] > 0
