"""What each of the agents' jobs and apps has spent on models, by the venture's day."""

from datetime import date

from solvent.store.venture import Venture


def add(venture: Venture, day: date, program: str, amount: int) -> None:
    venture.store.run(
        "INSERT INTO program_costs VALUES (?, ?, ?) "
        "ON CONFLICT (program, day) DO UPDATE SET amount = program_costs.amount + excluded.amount",
        *(program, day, amount),
    )


def spent_today(venture: Venture, program: str) -> int:
    sql = "SELECT amount FROM program_costs WHERE program = ? AND day = ?"
    return int(venture.store.value(sql, program, venture.today()) or 0)


def costs(venture: Venture) -> dict[str, int]:
    """Since launch, largest first."""
    sql = "SELECT program, CAST(SUM(amount) AS BIGINT) AS cost FROM program_costs GROUP BY program ORDER BY cost DESC"
    return venture.store.pairs(str, int, sql)
