"""What the venture has published, and taking it out of sight. These work while it is stopped."""

from solvent.connectors.cloudflare import sites
from solvent.connectors.cloudflare.sites import Site
from solvent.connectors.github import pushes
from solvent.connectors.github.api import Github
from solvent.connectors.github.pushes import Push
from solvent.core.errors import SolventError
from solvent.core.events import OWNER
from solvent.core.text import nearest
from solvent.gate import news, outdated
from solvent.store.venture import Venture


def listing(venture: Venture) -> tuple[list[Site], list[Push]]:
    """The sites that are up, and each repository's latest push."""
    return list(sites.deployed(venture).values()), list(pushes.latest(venture).values())


def remove_site(venture: Venture, name: str) -> Site:
    site = sites.require(venture, name)
    sites.take_down(venture, site)
    with venture.store.write():
        sites.record_removal(venture, name)
        outdated.void_about(venture, sites.subject(name), "the owner has taken the site down since.")
        venture.log.append("site.removed", {"site": name, "intervention": True}, actor=OWNER, standing="confirmed")
        news.post(venture, site.agent, f"Took the site {name} down.", by=OWNER)
    return site


def hide_repository(venture: Venture, name: str) -> Push:
    known = pushes.latest(venture)
    if (push := known.get(name.lower())) is None:
        raise SolventError(f"The venture has no repository {name!r}.", nearest(name, known))
    with Github(venture) as github:
        if (repository := github.find(push.name)) and github.is_ours(repository) and not repository.private:
            github.set_private(repository, True)
    with venture.store.write():
        pushes.record_visibility(venture, push, False)
        outdated.void_about(venture, pushes.subject(push.name), "the owner has made the repository private since.")
        venture.log.append("repo.hidden", {"repo": push.name, "intervention": True}, actor=OWNER, standing="confirmed")
        news.post(venture, push.agent, f"Made the repository {push.name} private.", by=OWNER)
    return push
