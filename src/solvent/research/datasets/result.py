"""What a query gives."""

from dataclasses import dataclass

Value = str | int | float | bool | None


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: list[list[Value]]
    cut: bool
    """There were more rows."""
    datasets: list[str]
    """Those that it read."""
    typed_in: bool
    """The SQL itself supplies a number as a result, which is then no evidence."""

    def table(self) -> list[list[str]]:
        """As text, headings first."""
        return [[*map(shown, self.columns)], *([*map(shown, row)] for row in self.rows)]

    def __str__(self) -> str:
        lines = map(" | ".join, self.table())
        return "\n".join([*lines, *(["(more rows were left out)"] if self.cut else [] if self.rows else ["(no rows)"])])


def shown(value: Value) -> str:
    return "NULL" if value is None else " ".join(str(value).replace("|", "¦").split())
