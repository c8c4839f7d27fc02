"""An audit, for people and for programs."""

import textwrap
from typing import Any

from solvent.audit.findings import Finding, Position
from solvent.audit.history import History
from solvent.core.clock import span
from solvent.core.text import count
from solvent.evidence.steps import visible

SHOWN = 20
_ADVICE = {
    "loop": "For a loop: end a run once its calls stop bringing anything new.",
    "stall": "For a stall: let a blocked agent say what it waits for, and wake it when that happens, not on a timer.",
}


def as_json(history: History) -> dict[str, Any]:
    audit = history.audit
    findings = [
        {
            "kind": finding.kind,
            "first": finding.first.number,
            "last": finding.last.number,
            "why": finding.why,
            "steps": finding.steps,
            "shifts": finding.shifts,
            "ongoing": finding.ongoing,
            "first_at": finding.first.time and finding.first.time.isoformat(),
            "last_at": finding.last.time and finding.last.time.isoformat(),
            "first_place": finding.first.place or None,
            "last_place": finding.last.place or None,
            "examples": list(finding.examples),
        }
        for finding in audit.findings
    ]
    return {
        "unit": history.unit,
        "steps": audit.steps,
        "shifts": audit.shifts,
        "wasted": audit.wasted,
        "findings": findings,
    }


def as_text(history: History, width: int = 100) -> str:
    audit = history.audit
    noun = "commit" if history.unit == "commit" else "step"
    read = count(audit.steps, noun)
    if audit.shifts not in (1, audit.steps):
        read += f" ({audit.shifts:,} shifts)"
    if not audit.findings:
        alone = " A stall takes several shifts, and this history has only one." if audit.shifts == 1 else ""
        return f"No loops or stalls in {read}.{alone}"
    kinds = [finding.kind for finding in audit.findings]
    found = " and ".join(count(kinds.count(kind), kind) for kind in _ADVICE if kind in kinds)
    longest = sorted(audit.findings, key=lambda finding: -finding.steps)[:SHOWN]
    blocks = [f"{found} in {read}: {count(audit.wasted, noun)} ({audit.wasted / audit.steps:.0%}) went nowhere."]
    blocks += [_block(finding, history.unit, width) for finding in sorted(longest, key=lambda it: it.first.number)]
    if len(kinds) > SHOWN:
        blocks.append(f"These are the {SHOWN} longest. --json lists all {len(kinds):,}.")
    blocks.append("\n".join(textwrap.fill(advice, width) for kind, advice in _ADVICE.items() if kind in kinds))
    return "\n\n".join(blocks)


def _block(finding: Finding, unit: str, width: int) -> str:
    first, last = finding.first, finding.last
    shift = "commit" if unit == "commit" else "shift"
    size = [count(finding.shifts, shift) if finding.kind == "stall" else count(finding.steps, "call")]
    if first.time and last.time:
        size[0] += f" over {span(last.time - first.time)} from {first.time:%Y-%m-%d %H:%M}"
    if finding.cost >= 0.01:
        size.append(f"about ${finding.cost:,.2f}")
    if finding.ongoing:
        size.append("and not over")
    lines = [f"{finding.kind.capitalize()}, {unit}s {first.number} to {last.number}: {', '.join(size)}"]
    for text in (finding.why, _places(first, last)):
        lines += textwrap.wrap(text, width, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    lines += [f"    > {example}" for example in finding.examples]
    return "\n".join(map(visible, lines))


def _places(first: Position, last: Position) -> str:
    return f"From {first.place} to {last.place}." if first.place else ""
