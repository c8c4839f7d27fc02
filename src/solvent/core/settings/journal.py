"""`[journal]` and `[claims]`."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from solvent.core.settings.base import Count, Name, SecretName, Section


def _remote(address: str) -> str:
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", address):
        raise ValueError("must not hold a password or a token. Put that in .env, and its NAME in journal.token")
    if not address.strip() or address.startswith("-") or "::" in address.partition("/")[0]:
        raise ValueError("must be a git address, such as git@github.com:you/journal.git")
    return address.strip()


class JournalSettings(Section):
    remote: Annotated[str, AfterValidator(_remote)] | None = None
    """A git repository of yours to publish to, over SSH or HTTPS. It gets figures, and shared text."""
    agent_accounts: bool = True
    """Whether agents' decisions and handovers, once the reader clears them, go to that remote and into the report."""
    branch: Annotated[str, Field(pattern=r"^\w[\w-]*([./][\w-]+)*$")] = "main"
    """The branch to publish to. Each venture needs its own."""
    token: SecretName | None = None
    """The name of the secret that holds a token for an HTTPS remote."""
    ping: SecretName | None = None
    """The name of the secret that holds a dead-man's URL, which is fetched each hour while the scheduler is alive."""
    brief_hour: Annotated[int, Field(ge=0, le=23, strict=True)] = 8
    """The local hour from which the morning brief is sent."""
    review_model: Name | None = None
    """A model that reads each day's journal and reports to you alone, at the venture's cost."""


class ClaimSettings(Section):
    fresh_days: Annotated[Count, Field(le=3650)] = 7
    """A copy of a page that is older than this is fetched again before it counts as evidence."""
    judge: Name | None = None
    """A model whose opinion is shown beside each verdict, at the venture's cost. It never judges its own claims."""
