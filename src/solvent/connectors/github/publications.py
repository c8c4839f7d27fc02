"""Repositories, for `solvent sites`."""

from collections.abc import Iterator
from functools import partial

from solvent.connectors.github import pushes
from solvent.connectors.github.api import Github
from solvent.connectors.github.events import RepoHidden
from solvent.core.events import OWNER
from solvent.gate import news, outdated
from solvent.gate.features import Feature
from solvent.owner.publications import Publication, Publications
from solvent.store.venture import Venture


def _listing(venture: Venture) -> Iterator[Publication]:
    for push in pushes.latest(venture).values():
        state = f"{'public' if push.public else 'private'}, pushed {venture.local(push.pushed_at)}"
        yield Publication(
            "repository", push.name, push.url, state, vars(push), partial(_hide, venture, push), push.public
        )


def _hide(venture: Venture, push: pushes.Push) -> None:
    with Github(venture) as github:
        if (repository := github.find(push.name)) and github.is_ours(repository) and not repository.private:
            github.set_private(repository, True)
    with venture.store.write():
        pushes.record_visibility(venture, push, False)
        outdated.void_about(venture, pushes.subject(push.name), "the owner has made the repository private since.")
        venture.log.append(RepoHidden(repo=push.name, intervention=True))
        news.post(venture, push.agent, f"Made the repository {push.name} private.", by=OWNER)


FEATURE = Feature(Publications(_listing))
