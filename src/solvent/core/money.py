"""Money is an integer count of millionths of a currency unit ("micros"), so that sums are exact."""

import re
from decimal import ROUND_CEILING, Decimal

from solvent.core.errors import SolventError

MICROS = 1_000_000
LARGEST = 10**12  # whole units; their micros still fit a 64-bit column
_PLAIN_AMOUNT = re.compile(r"[0-9]{1,12}(\.[0-9]{0,6})?|\.[0-9]{1,6}")


def micros(amount: Decimal | int) -> int:
    """Whole units as micros, rounded up: a cost is never understated."""
    return int((Decimal(amount) * MICROS).to_integral_value(ROUND_CEILING))


def units(amount: int) -> Decimal:
    return Decimal(amount) / MICROS


def parse(text: str) -> int:
    """A positive amount as the owner types it. A comma could be either separator, so it is refused."""
    if not _PLAIN_AMOUNT.fullmatch(text.strip()) or not (amount := micros(Decimal(text))):
        raise SolventError(
            f"{text!r} is not an amount.", "Write a number above 0 with up to six decimals and no symbol, like 12.50."
        )
    return amount


def parse_or_zero(text: str) -> int:
    return 0 if re.fullmatch(r"0+(\.0*)?", text.strip()) else parse(text)


def exact(amount: int) -> str:
    """The unrounded decimal string that JSON carries."""
    return f"{units(amount):f}"


def exact_or_null(amount: int | None) -> str | None:
    return None if amount is None else exact(amount)


def show(amount: int | None, currency: str) -> str:
    """For people: cents, with more places where cents would hide the amount."""
    if amount is None:
        return "UNKNOWN"
    size = abs(amount)
    places = 2 if size >= MICROS or size % 10_000 == 0 else 4 if size >= 100 else 6
    return f"{units(amount):,.{places}f} {currency}"
