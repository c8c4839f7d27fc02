"""Claims, decisions and the funnel, as agents meet them."""

from solvent.evidence import funnel, marks, profit
from solvent.evidence.claims import receipts
from solvent.evidence.claims.claim_action import MakeClaim
from solvent.evidence.claims.findings import Verifier
from solvent.evidence.decisions import Decide
from solvent.evidence.journal import files
from solvent.evidence.stalls import escalation
from solvent.gate.features import AfterShift, BeforeShift, Faults, Feature, Section

FEATURE = Feature(
    *profit.FEATURE,
    MakeClaim(),
    Decide(),
    Verifier("file", receipts.file),
    Verifier("mail", receipts.mail),
    Verifier("reply", receipts.reply),
    Verifier("commit", receipts.commit),
    Verifier("payment", receipts.payment),
    Section("Funnel", funnel.for_brief, 600),
    BeforeShift(lambda venture, _: marks.catch_up(venture)),
    AfterShift(lambda venture, _: marks.catch_up(venture)),
    Faults(files.faults),
    *escalation.FEATURE,
)
