"""Payment links, among the things that the owner can take down."""

from collections.abc import Iterator
from functools import partial

from solvent.connectors.stripe import links
from solvent.core.events import OWNER
from solvent.core.text import line
from solvent.owner.publications import Publication, Publications
from solvent.store.venture import Venture


def _listing(venture: Venture) -> Iterator[Publication]:
    for link in links.active(venture):
        state = f"{line(link.name, 80)}, {venture.show(link.amount)}{'' if link.live else ' (TEST)'}"
        yield Publication("link", str(link.id), link.url, state, vars(link), partial(_take_down, venture, link))


def _take_down(venture: Venture, link: links.Link) -> None:
    from solvent.connectors.stripe import takedowns

    takedowns.take_down(venture, [link], OWNER)


FEATURE = (Publications(_listing),)
