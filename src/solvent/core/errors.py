"""The one error that people and agents are shown. Anything else that is raised is a bug."""


class SolventError(Exception):
    """Something that the owner or an agent can put right: what went wrong, and what to do next."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause} {fix}".strip())
        self.cause = cause
        self.fix = fix
