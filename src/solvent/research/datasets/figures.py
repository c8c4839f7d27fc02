"""Finds the figures in a text, and tells whether a source bears each out to the precision written."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from solvent.research.datasets.result import Result

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_NO_FIGURE = re.compile(
    r"https?://[^\s)]+|\d{4}-\d\d-\d\d(?:t[\d:.+z-]+)?|\b\d\d?:\d\d(?::\d\d)?\b"
    rf"|\b(?:\d\d? {_MONTH}|{_MONTH} \d\d?\b(?![.,]?\d|%))(?:,? (?:19|20)\d\d\b)?"
    rf"|\b(?:in|since|during|q[1-4]|{_MONTH}) (?:19|20)\d\d\b(?![.,]\d)"
    r"|\b(?:task|question|objective|snapshot|version|query|claim)[ :]#?\d{1,9}\b(?![.,]\d|%)"
    r"|\b(?:table|figure|section) \d\d?\b(?![.,]\d|%)"
    r"|^[\s#>*-]*\d\d?[.)]\s|^#+ \d\d?(?:\.\d\d?)+\.? (?=(?-i:[A-Z][a-z]))",
    re.I,
)
_SCALES = {"k": 3, "thousand": 3, "m": 6, "mm": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "trillion": 12}
_CLAUSE_END = re.compile(r", | (?:and|but|while|whereas|against|versus|vs\.?) ")
_FIGURE = re.compile(
    r"(?:\b(?P<bound>top|bottom|first|last|per|over|under|above|below|than|least|most) |"
    r"(?P<about>\b(?:about|around|roughly|nearly|approximately) |[~≈] ?))?"
    r"(?P<written>(?P<minus>(?<![\w%])[-\u2212])?(?:[$€£¥₹]|\b(?:usd|eur|gbp)|(?<![^\W_])(?<!\d[.,]))"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:[.,]\d+)?|\.\d+)"
    r"(?:(?P<scale>k|m[mn]?|bn?| thousand| million| billion| trillion)\b)?(?P<percent> ?%| ?per ?cent\b)?)",
    re.I,
)
_IN_WORDS = re.compile(
    r"\b(?:eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred"
    r"|(?:a|one|two|three|four|five|six|seven|eight|nine|ten) (?:thousand|million|billion|per ?cent))\b",
    re.I,
)


@dataclass(frozen=True)
class Figure:
    written: str
    value: Decimal | None
    """None when it is not in plain digits."""
    leeway: Decimal = Decimal(0)
    percent: bool = False
    bound: str = ""
    """The word before it, if it may only say what was counted, as in "the top 1%" or "over $100"."""

    @property
    def rank(self) -> bool:
        return self.bound in ("top", "bottom")

    def agrees(self, number: Decimal) -> bool:
        """A fall of 12 may be written without its sign, and a share of 0.61 as 61%."""
        if self.value is None:
            return False
        number = number if self.value < 0 else abs(number)
        return any(abs(number * by - self.value) <= self.leeway for by in ((1, 100) if self.percent else (1,)))


def find(text: str) -> Iterator[Figure]:
    text = _NO_FIGURE.sub(" ", text)
    yield from (Figure(found[0], None) for found in _IN_WORDS.finditer(text))
    for found in _FIGURE.finditer(text):
        if len(found["digits"]) > 25 or re.fullmatch(r"\d+,(\d\d?|\d{4,})", found["digits"]):
            yield Figure(found["written"], None)
            continue
        number = Decimal(found["digits"].replace(",", ""))
        place = int((number.normalize() if found["about"] else number).as_tuple().exponent)
        scale = _SCALES.get((found["scale"] or "").strip().lower(), 0)
        value, leeway = number.scaleb(scale), Decimal(5).scaleb(place + scale - 1)
        bound = (found["bound"] or "").lower()
        yield Figure(found["written"], -value if found["minus"] else value, leeway, bool(found["percent"]), bound)


def numbers_in(text: str) -> list[Decimal]:
    return [figure.value for figure in find(text) if figure.value is not None]


def unsupported(sentence: str, queries: Sequence[tuple[str, Result]], others: Sequence[Decimal] = ()) -> list[Figure]:
    """`queries` are SQL and results. Where the sentence names some of a result's rows, only those rows count."""
    if wrong := _unsupported(sentence, queries, others):
        return wrong
    # In "A costs 1 and B costs 2" each figure has its row. In "A and B cost 1 and 2" there is no telling.
    labels = {label for _, result in queries for label in _labels(result, sentence)}
    if any(_CLAUSE_END.search(label) for label in labels):
        return []
    clauses = [it for it in _CLAUSE_END.split(sentence) if any(_naming(label).search(it) for label in labels)]
    if len(clauses) < 2 or not all(any(find(clause)) for clause in clauses):
        return []
    return [it for clause in clauses for it in _unsupported(clause, queries, others) if not it.bound]


def _labels(result: Result, sentence: str) -> list[str]:
    """The result's names that the sentence may hold, the longest first."""
    folded = sentence.lower()
    cells = {cell for row in result.rows for cell in row if isinstance(cell, str) and cell.lower() in folded}
    return sorted((cell for cell in cells if re.search(r"[^\W\d]", cell)), key=len, reverse=True)


def _naming(label: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(label)}(?!\w)", re.I)


def _unsupported(sentence: str, queries: Sequence[tuple[str, Result]], others: Sequence[Decimal]) -> list[Figure]:
    numbers, bounds, rest = list(others), [], sentence
    for sql, result in queries:
        named, unnamed = set(), sentence
        for label in _labels(result, sentence):
            pattern = _naming(label)
            if pattern.search(unnamed):
                named.add(label)
                unnamed = pattern.sub(" ", unnamed)
                # The digits of a name are no figure, unless the SQL made the name up.
                rest = rest if label in sql else pattern.sub(" ", rest)
        # A word that every row has, such as a currency, picks none out.
        named = {label for label in named if not all(label in row for row in result.rows)}
        rows = [row for row in result.rows if named.intersection(row)] or result.rows
        numbers += [Decimal(str(cell)) for row in rows for cell in row if type(cell) in (int, float)]
        bounds += [Decimal(text) for text in re.findall(r"\d*\.?\d+", sql)]
    figures = list(find(rest))
    left = [figure for figure in figures if not any(map(figure.agrees, numbers))]
    return [it for it in left if not (_is_bound(it, bounds) and (it.rank or len(left) < len(figures)))]


def _is_bound(figure: Figure, in_sql: list[Decimal]) -> bool:
    """Whether it is a threshold that the SQL applies. The top 1% may be 0.01 there, 0.99, or a hundredth."""
    if figure.value is None or not figure.bound:
        return False
    shares = (figure.value / 100, 1 - figure.value / 100, 100 / (figure.value or 1)) if figure.percent else ()
    return any(it in in_sql for it in (figure.value, *shares))
