"""What stays up for the world to see when the agents stop. `stop` lists it without loading any connector."""

from solvent.store.venture import Venture


def put_up(venture: Venture, key: str, text: str) -> None:
    """`text` names the thing, and the command that takes it down."""
    sql = "INSERT INTO public_things VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET text = excluded.text"
    venture.store.run(sql, key, text)


def taken_down(venture: Venture, key: str) -> None:
    venture.store.run("DELETE FROM public_things WHERE key = ?", key)


def listing(venture: Venture) -> list[str]:
    return venture.store.column(str, "SELECT text FROM public_things ORDER BY key")
