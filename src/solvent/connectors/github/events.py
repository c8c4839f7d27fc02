"""What the log records of repositories."""

from solvent.core.events import ByOwner


class RepoHidden(ByOwner, kind="repo.hidden", says="Repository {repo} made private"):
    repo: str
