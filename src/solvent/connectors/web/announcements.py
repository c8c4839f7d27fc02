"""Telling the owner of writes. One page may make dozens, so most are held back and told together."""

from collections import Counter

from solvent.connectors.web import host_grants, reach
from solvent.connectors.web.write_action import WriteArgs
from solvent.core.text import clip, count, line
from solvent.gate import action_records, alerts, policy
from solvent.gate.action import Call
from solvent.store.facts import Fact
from solvent.store.venture import Venture

MOST_TEXTS = 3
"""Writes with sentences in them that are told at once, for each host in a shift."""
MOST_LISTED = 10
_HELD = Fact[list[int]]("web.unannounced", [])
"""The actions that the owner has yet to be told of."""


class Announcer:
    """For one shift."""

    def __init__(self) -> None:
        self._hosts: set[str] = set()
        self._texts = Counter[str]()

    def tells_now(self, call: Call[WriteArgs]) -> bool:
        """Whether to announce this write at once. If not, it is held for `tell_held`."""
        venture, host, has_text = call.venture, reach.host_of(call.args.url), bool(call.args.text)
        first = host not in self._hosts
        self._hosts.add(host)
        self._texts[host] += has_text
        if (
            first
            or (has_text and self._texts[host] <= MOST_TEXTS)
            or policy.chosen(venture, host_grants.WRITE) == "announce"
        ):
            return True
        _HELD.put(venture, [*_HELD.get(venture), call.id])
        return False


def tell_as_owner(call: Call[WriteArgs], *, is_sure: bool) -> None:
    """A write on a lent account is told at once, whatever the policy."""
    args, did = call.args, "used" if is_sure else "may have used"
    head = f"{call.caller.agent} {did} your account on {reach.host_of(args.url)}."
    alerts.send(call.venture, "announce", clip(f"{head}\n\n{args.method} {args.url}\n{args.text}".strip(), 1500))


def tell_held(venture: Venture) -> None:
    if not _HELD.get(venture):
        return
    with venture.store.write():
        records = filter(None, (action_records.get(venture, held) for held in _HELD.get(venture)))
        writes = [
            (it.agent, WriteArgs.model_construct(**it.args)) for it in records if "url" in it.args
        ]  # not those erased since
        writes.sort(key=lambda write: not write[1].text)
        alike = Counter(_described(agent, args) for agent, args in writes)
        lines = [text + (f" ({times} times)" if times > 1 else "") for text, times in alike.items()]
        more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
        if lines:
            head = f"{count(len(writes), 'more request')} went to granted hosts."
            alerts.send(venture, "announce", "\n".join([head, "", *lines[:MOST_LISTED], *more]))
        _HELD.forget(venture)


def _described(agent: str, args: WriteArgs) -> str:
    return f"{agent}: {args.method} {line(args.url.partition('?')[0], 100)} {line(args.text, 200)}".strip()
