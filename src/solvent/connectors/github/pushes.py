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
    return {row["name"]: Push(**{**row, "public": bool(row["public"])}) for row in venture.store.all(sql)}


def record(venture: Venture, push: Push) -> None:
    venture.store.insert("pushes", **vars(push))
    record_visibility(venture, push, push.public)


def record_visibility(venture: Venture, push: Push, is_public: bool) -> None:
    venture.store.run("UPDATE pushes SET public = ? WHERE name = ?", is_public, push.name)
    if is_public:
        public.put_up(venture, f"repo:{push.name}", f"The repository {push.url} (`solvent sites hide {push.name}`)")
    else:
        public.taken_down(venture, f"repo:{push.name}")
