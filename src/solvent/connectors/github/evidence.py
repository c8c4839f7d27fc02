"""Pushes as evidence for claims, and as marks in the funnel."""

import re

from solvent.connectors.github import pushes
from solvent.core.errors import SolventError
from solvent.core.events import Event
from solvent.evidence import marks
from solvent.evidence.claims.findings import Citation, Finding, Verifier
from solvent.evidence.hooks import FunnelSource, OwnAddress, OwnAddresses
from solvent.gate.events import ActionDone
from solvent.gate.features import Feature
from solvent.store.venture import Venture


def _verify(venture: Venture, cited: Citation) -> Finding:
    sha = cited.reference.lower()
    if not re.fullmatch(r"[0-9a-f]{7,64}", sha):
        raise SolventError("A commit is cited by at least 7 digits of the hash that repo.push gave.")
    if (push := pushes.of_commit(venture, sha)) is None:
        if pushes.addresses(venture):  # a push has a receipt only for the last of its commits
            return Finding(None, f"No push has a receipt for the commit {sha}.")
        return Finding(False, "Nothing has been pushed.", {f"I pushed commit {sha}": False})
    access = "public" if push.public else "private"
    return Finding(
        True,
        f"The {access} remote {push.url} accepted commit {push.sha[:12]} on {venture.local(push.pushed_at)}.",
        {f"I pushed commit {sha}": True},
        detail=f"The agent {push.agent} pushed it, as {sha}.",
    )


def _state(venture: Venture, sha: str) -> object:
    return pushes.of_commit(venture, sha.lower()) or bool(pushes.addresses(venture))


def _mark_push(venture: Venture, event: Event) -> None:
    if push := pushes.of_action(venture, ActionDone.of(event).id):
        marks.reach(venture, "preparation", f"repo {push.name}", f"{push.url} was pushed", event.at)
        if push.public:
            marks.reach(venture, "exposure", f"repo {push.name}", f"{push.url} is public", event.at)


FEATURE = Feature(
    Verifier("commit", _verify, _state),
    FunnelSource("repo.push", _mark_push),
    OwnAddresses(lambda venture: [OwnAddress(url, is_repository=True) for url in pushes.addresses(venture)]),
)
