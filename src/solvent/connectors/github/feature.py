"""Repositories on GitHub."""

from collections.abc import Iterator

from solvent.connectors import http
from solvent.connectors.github import actions, git, pushes
from solvent.connectors.github.api import Github
from solvent.core.errors import SolventError
from solvent.gate.features import Check, Feature, Missing, Section
from solvent.screening import constitution, outbound
from solvent.store.venture import Venture


def _brief(venture: Venture, agent: str) -> str:
    found = pushes.latest(venture).values()
    return "\n".join(f"{push.name}: {push.url} ({'public' if push.public else 'private'})" for push in found)


def _checks(venture: Venture, live: bool) -> Iterator[Check]:
    with Github(venture) as github, git.clean_copy(github.token) as copy:
        github.require_may_create()
        untried = "" if live else " Not tried: creating a repository and pushing to it. `doctor --live` does."
        yield Check("GitHub", "pass", f"The token is {github.login}'s, and git is installed.{untried}")
        if live:
            yield _trial(venture, github, copy)


def _trial(venture: Venture, github: Github, copy: git.Copy) -> Check:
    """Always under the same name, so that a token that cannot delete leaves at most one behind."""
    repository = github.own(f"{outbound.mark(venture)}-trial")
    url, branch, author = repository.clone_url, repository.default_branch, actions.author(venture, "doctor")
    try:
        head = copy.fetch(url, branch)
        copy.push(url, copy.commit(head, {}, str.encode, author=author, at=venture.now(), message="Trial"), branch)
        check = Check("GitHub push", "pass", "A private trial repository was made, pushed to and deleted.")
    except SolventError as error:
        check = http.failed_check("GitHub push", error)
    try:
        github.delete(repository)
    except SolventError as error:
        if check.result == "pass":
            return Check(check.name, "warn", f"Pushing works. {error.cause}", f"Delete {repository.html_url} yourself.")
        return Check(check.name, "fail", check.detail, f"{check.fix} Delete {repository.html_url} yourself.")
    return check


FEATURE = Feature(
    actions.PushFiles(),
    Section("Repositories", _brief, 500),
    Missing(actions.missing),
    http.checks("GitHub", _checks),
    constitution.QUESTION,
)
