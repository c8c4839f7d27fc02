"""The action `claim`. It records and checks; it never touches the books."""

from typing import Annotated, Literal
from urllib.parse import unquote

from pydantic import Field, StringConstraints

from solvent.core.errors import SolventError
from solvent.core.settings.base import Policy
from solvent.core.validation import Args
from solvent.evidence import marks
from solvent.evidence.claims import pages, register, verdicts
from solvent.evidence.claims.findings import Finding
from solvent.evidence.claims.register import Claim, Kind
from solvent.gate.action import Action, Call, Caller, Receipt
from solvent.store.venture import Venture

_Short = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


class ClaimArgs(Args):
    statement: Annotated[_Short, Field(min_length=1)]
    """One thing. It is verified only if it says no more than the evidence, so keep to the source's own words."""
    evidence: _Short | None = None
    """A URL, file:PATH, mail:RECIPIENT, reply:SENDER, commit:SHA or payment:ORDER. With none it is unverified."""
    quote: _Short | None = None
    """Exact words from the evidence."""
    kind: Kind = "fact"
    """fact, estimate or inference. UNKNOWN is a good answer."""
    party: _Short | None = None
    """The domain of whoever it is about. Their own word ranks above another's."""
    stage: Literal["exposure", "signal", "proposal"] | None = None
    """For the funnel: exposure with a listing's URL, signal with reply:, proposal with mail:."""
    task: Annotated[int, Field(gt=0, lt=2**63)] | None = None
    """By default, the task that you have in progress."""


class MakeClaim(Action[ClaimArgs]):
    name = "claim"
    summary = "State something with its evidence, and have it checked."
    args = ClaimArgs
    policy: Policy = "allow"
    has_effect = False

    def signature(self) -> str:
        return "claim(statement, evidence?, quote?)"

    def check(self, call: Call[ClaimArgs]) -> None:
        task, sql = call.args.task, "SELECT id FROM tasks WHERE id = ? AND agent = ?"
        if task and not call.venture.store.one(sql, task, call.caller.agent):
            raise SolventError(f"You have no task {task}.")

    def run(self, call: Call[ClaimArgs]) -> Receipt:
        claim = make(call.venture, call.caller, call.args)
        text = f"Claim {claim.id} is {claim.verdict}. {claim.reason}"
        return Receipt(text, {"claim": claim.id, "verdict": claim.verdict}, standing="observed")


def make(venture: Venture, caller: Caller, args: ClaimArgs) -> Claim:
    """Outside any transaction, since a page may have to be fetched."""
    store, evidence, quote = venture.store, args.evidence or "", args.quote or ""
    found = verdicts.examine(venture, caller, args.statement, evidence, quote)
    verdict, reason = verdicts.decide(venture, args.kind, args.statement, found)
    with store.write():
        claim_id = store.next_id("claims")
        words = store.encode({"statement": args.statement, "evidence": evidence, "quote": quote})
        data = {"claim": claim_id, "kind": args.kind}
        seq = venture.log.append(
            "claim.made", data, actor=caller.agent, standing="reported", shift=caller.shift, body=words
        )
        venture.log.append("claim.checked", {"claim": claim_id, "verdict": verdict}, shift=caller.shift, body=reason)
        store.insert(
            "claims",
            id=claim_id,
            seq=seq,
            at=venture.now(),
            agent=caller.agent,
            shift=caller.shift,
            task=args.task or _task_in_hand(venture, caller.agent),
            kind=args.kind,
            statement=args.statement,
            evidence=evidence,
            quote=quote,
            verdict=verdict,
            reason=reason,
            evidence_holds=bool(found.holds),
            attribution=verdicts.attribution(args.kind, found, args.party or ""),
        )
        if args.stage and found.holds and verdict != "contradicted":
            _report(venture, args.stage, found)
        return register.get(venture, claim_id)


def _task_in_hand(venture: Venture, agent: str) -> int | None:
    sql = "SELECT id FROM tasks WHERE state = 'in_progress' AND agent = ? ORDER BY changed_seq DESC LIMIT 1"
    task: int | None = venture.store.value(sql, agent)
    return task


def _report(venture: Venture, stage: Literal["exposure", "signal", "proposal"], found: Finding) -> None:
    """Only the receipt that belongs to the stage counts for it."""
    person, outside = "@" in found.party, found.source == "outside"
    if stage == "exposure" and outside and found.party and not person:
        asked = unquote(found.checked)  # it has the URL, and a search page repeats whatever is in that
        names_us = any(place in found.passage and place not in asked for place in pages.owned(venture))
        marks.reach(venture, stage, found.party, found.checked, venture.now(), sure=names_us)
    elif person and stage == ("signal" if outside else "proposal"):
        marks.reach(venture, stage, found.party, found.checked, venture.now(), sure=False)
