"""Each layout in other_banks.txt is headed by its name, money in, money out, and any option that it needs."""

from decimal import Decimal
from pathlib import Path

import pytest

from solvent.books import statements
from solvent.books.statements import Options
from solvent.core import money
from solvent.core.errors import SolventError

LAYOUTS = f"\n{(Path(__file__).parent / 'statements/other_banks.txt').read_text()}".split("\n# ")[1:]
RATES = "[money]\nrates = { EUR = 1.25, GBP = 2, SEK = 0.1, NOK = 0.1, DKK = 0.1, INR = 0.01 }"


def test_each_gives_the_money_that_moved_or_asks_for_its_option(make_lab):
    venture = make_lab(RATES).venture
    for layout in LAYOUTS:
        head, _, text = layout.partition("\n")
        name, came, went, *needed = head.split()
        options = dict(option.split("=") for option in needed)
        for option in options:
            with pytest.raises(SolventError, match=f"--{option}"):
                statements.read(venture, text, Options())
        nets = [money.units(row.net) for row in statements.read(venture, text, Options(**options)).rows]
        found = sum(net for net in nets if net > 0), -sum(net for net in nets if net < 0)
        assert found == (Decimal(came), Decimal(went)), name
