"""Telling the owner of writes. One page may make dozens, so most are held back and told together."""

from collections import Counter

from solvent.connectors.web import hosts, reach
from solvent.connectors.web.write_action import WriteArgs
from solvent.core.text import count, line
from solvent.gate import alerts, policy
from solvent.gate.action import Call
from solvent.store.venture import Venture

MOST_TEXTS = 3
"""Writes with sentences in them that are told at once, for each host in a shift."""
MOST_LISTED = 10
_HELD = "web.unannounced"


class Announcer:
    """For one shift."""

    def __init__(self) -> None:
        self._hosts: set[str] = set()
        self._texts = Counter[str]()

    def tells_now(self, call: Call[WriteArgs]) -> bool:
        """If not, the write is held for `tell_held`."""
        venture, host, has_text = call.venture, reach.host_of(call.args.url), bool(call.args.text)
        first = host not in self._hosts
        self._hosts.add(host)
        self._texts[host] += has_text
        if first or (has_text and self._texts[host] <= MOST_TEXTS) or policy.chosen(venture, hosts.WRITE) == "announce":
            return True
        venture.store.put(_HELD, [*venture.store.get(_HELD, []), call.id])
        return False


def tell_held(venture: Venture) -> None:
    if not venture.store.get(_HELD):
        return
    with venture.store.write():
        rows = (venture.store.one("SELECT * FROM actions WHERE id = ?", held) for held in venture.store.get(_HELD, []))
        writes = sorted((row for row in rows if row and "url" in row["args"]), key=lambda row: not row["args"]["text"])
        alike = Counter(_described(row["agent"], **row["args"]) for row in writes)
        lines = [text + (f" ({times} times)" if times > 1 else "") for text, times in alike.items()]
        more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
        if lines:
            head = f"{count(len(writes), 'more request')} went to granted hosts."
            alerts.send(venture, "announce", "\n".join([head, "", *lines[:MOST_LISTED], *more]))
        venture.store.forget(_HELD)


def _described(agent: str, method: str, url: str, text: str, **_: object) -> str:
    return f"{agent}: {method} {line(url.partition('?')[0], 100)} {line(text, 200)}".strip()
