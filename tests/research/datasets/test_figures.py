from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvent.research.datasets import figures
from solvent.research.datasets.queries import Query
from solvent.research.datasets.result import Result
from solvent.research.missions import reports


def query(sql, *rows):
    return sql, Result([], [*map(list, rows)], False, ["market"], False)


TOTALS = query("SELECT ... LIMIT 0.01 * n ... WHERE bid > 500", (182340.5, 1140, 0.6123, -12))
BY_KIND = query("SELECT ...", ("Tools", "USD", 0.42), ("Power Tools", "USD", 9.1), ("Studio 54", "USD", 84))


@pytest.mark.parametrize(
    ("sentence", "wrong"),
    [
        ("Bids came to $182,340.50 across 1,140 companies.", []),
        ("That is $182K, 182.3 thousand, 0.18m or about $182,000.", []),
        ("That is $182,000, or 183K, or USD5.", ["$182,000", "183K", "USD5"]),
        ("The top 1% paid 61.2%, or 61 percent.", []),
        ("The top 1% paid 62%, and the top 5% paid 61%.", ["62%", "5%"]),
        ("Of those over $500, there are 1140.", []),
        ("There are more than 500 companies.", ["500"]),
        ("It fell by 12, to -12, not to -1140.", ["-1140"]),
        ("A 200x spread, ranked #3, 5-7 times.", ["200", "3", "5", "7"]),
        ("Sixty percent paid 0,61.", ["Sixty", "0,61"]),
        ("2. On 2027-03-01 at 09:00 (1 March 2027), task 4 read https://a.example/7 about B2B in 2026.", []),
        ("That is $1,140MM, or 1140 trillion.", ["$1,140MM", "1140 trillion"]),
        ("Prices may 20% rise; May 5 was quiet.", ["20%"]),
    ],
)
def test_a_figure_must_agree_to_the_precision_written(sentence, wrong):
    assert [it.written for it in figures.unsupported(sentence, [TOTALS])] == wrong


@pytest.mark.parametrize(
    ("sentence", "wrong"),
    [
        ("| Tools | 0.42 USD |", []),
        ("| Tools | 9.10 USD |", ["9.10"]),
        ("| Power Tools | 0.42 |", ["0.42"]),
        ("Tools cost $0.42, and Power Tools $9.10.", []),
        ("Tools cost $9.10, and Power Tools $0.42.", ["$9.10", "$0.42"]),
        ("Tools and Power Tools cost $0.42 and $9.10.", []),
        ("Studio 54 pays $84.", []),
        ("Clicks cost from $0.42 to $84.", []),
    ],
)
def test_a_figure_must_come_from_the_row_that_its_sentence_names(sentence, wrong):
    assert [it.written for it in figures.unsupported(sentence, [BY_KIND])] == wrong


@pytest.mark.parametrize(
    "text",
    [
        "## The top 1%\n\n### 2.1 Bids\n\n**1. Bids** are in Table 1.",
        "| Tools | $0.42 |\n| Power Tools | $9.10 |\n\n*Source: [query 2]*",
        *(
            f"Of 1,140, Tools pay $0.42 {cite}."
            for cite in ("[query 1, 2]", "[queries 1 and 2]", "[Query #1][query 2]")
        ),
    ],
)
def test_a_report_as_models_write_it_has_no_fault_until_a_figure_is_wrong(text):
    known = {f"query {n}": Query(n, n, None, "manager", it[0], 1, it[1]) for n, it in enumerate((TOTALS, BY_KIND), 1)}
    assert not list(reports.faults(text, known))
    assert list(reports.faults(text.replace("0.42", "0.52").replace("Table 1", "all 77"), known))


@given(st.decimals(0, 10**9, places=4), st.integers(0, 3))
def test_a_rounded_figure_agrees_and_one_two_units_off_does_not(number, places):
    result = [query("", (float(number),))]
    assert not figures.unsupported(f"It is ${number:,.{places}f}.", result)
    assert figures.unsupported(f"It is ${number + Decimal(2).scaleb(-places):,.{places}f}.", result)
