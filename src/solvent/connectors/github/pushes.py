"""What is recorded of the venture's repositories."""

from dataclasses import dataclass
from datetime import datetime

from solvent.gate import public
from solvent.store.venture import Venture


@dataclass(frozen=True)
class Push:
    action: int
    name: str
    url: str
    sha: str
    public: bool
    agent: str
    pushed_at: datetime


def subject(name: str) -> str:
    return f"the repository {name}"


def latest(venture: Venture) -> dict[str, Push]:
    sql = "SELECT * FROM pushes WHERE action IN (SELECT MAX(action) FROM pushes GROUP BY name) ORDER BY name"
    return {push.name: push for push in venture.store.rows(Push, sql)}


def of_action(venture: Venture, action_id: int) -> Push | None:
    return venture.store.row(Push, "SELECT * FROM pushes WHERE action = ?", action_id)


def of_commit(venture: Venture, start_of_sha: str) -> Push | None:
    sql = "SELECT * FROM pushes WHERE sha LIKE ? ORDER BY action DESC LIMIT 1"
    return venture.store.row(Push, sql, f"{start_of_sha}%")


def previous_action(venture: Venture, name: str, action_id: int) -> int | None:
    """The latest other action that pushed to this repository."""
    sql = "SELECT MAX(action) FROM pushes WHERE name = ? AND action <> ?"
    return venture.store.column(int, sql, name, action_id)[0]


def addresses(venture: Venture) -> list[str]:
    return venture.store.column(str, "SELECT DISTINCT url FROM pushes")


def record(venture: Venture, push: Push) -> None:
    venture.store.insert("pushes", **vars(push))
    record_visibility(venture, push, push.public)


def record_visibility(venture: Venture, push: Push, is_public: bool) -> None:
    venture.store.run("UPDATE pushes SET public = ? WHERE name = ?", is_public, push.name)
    if is_public:
        public.put_up(venture, f"repo:{push.name}", f"The repository {push.url} (`solvent sites hide {push.name}`)")
    else:
        public.taken_down(venture, f"repo:{push.name}")
