"""Short ways to make the owner's entries, and to look at what they did."""

from decimal import Decimal
from itertools import count

_FILES = count()


def take(lab, *rows):
    """Imports (description, amount) rows of today, and gives their numbers."""
    path = lab.root / f"statement{next(_FILES)}.csv"
    path.write_text("Date,Description,Amount\n" + "".join(f"{lab.venture.today()},{a},{b}\n" for a, b in rows))
    lab.cli("books", "import", path, "--charges", "negative")
    found = {row["description"]: row["id"] for row in lab.json("books", "rows", "--all", "--limit", 999)}
    return [found[description] for description, _ in rows]


def figures(lab):
    return {name: Decimal(amount) for name, amount in lab.json("status")["money"].items()}


def undo_last(lab, *options):
    last = next(entry for entry in lab.json("books", "entries") if not entry["reversed"])
    return lab.json("books", "undo", last["id"], *options)
