"""The steps that put Caddy in front of the ventures' storefronts."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from solvent.core.errors import SolventError
from solvent.ops.service.places import Places
from solvent.ops.service.steps import Remove, Run, Step, Write
from solvent.runtime.wiring import open_venture
from solvent.storefront import caddy, reach
from solvent.storefront.settings import StorefrontSettings

_INSTALL = 'Install Caddy (caddyserver.com/docs/install), or set front = "tunnel" under [storefront].'


def steps(places: Places, ventures: Sequence[Path]) -> Iterator[Step]:
    """A user's service cannot change Caddy, and `doctor` says what to do instead."""
    storefronts = [found for found in map(_storefront, ventures) if found]
    for one, other in combinations(storefronts, 2):
        if one.port == other.port or one.domain == other.domain != "localhost":
            raise SolventError("Two storefronts have the same port or domain.", "Change one, under [storefront].")
    fronted, folder = [it for it in storefronts if it.uses_caddy], places.root / "etc/caddy"
    if not places.system or not (fronted or (folder / caddy.SITES).exists()):
        return
    if not shutil.which("caddy"):
        if not fronted:
            return
        yield Run(("sh", "-c", "apt-get update -q && apt-get install -qy caddy"), _INSTALL)
    main, draft = folder / "Caddyfile", folder / "Caddyfile.draft"
    # Once nothing is served the files are emptied and stay, since the Caddyfile imports them.
    texts = caddy.files(fronted) if fronted else dict.fromkeys((caddy.OPTIONS, caddy.SITES), f"{caddy.MARK}\n")
    yield from (Write(folder / name, text) for name, text in texts.items())
    if (text := caddy.caddyfile(present := main.read_text() if main.exists() else "")) != present:
        yield Write(draft, text)
        yield Run(("caddy", "adapt", "--adapter", "caddyfile", "--config", str(draft)), f"{main} was left as it is.")
        yield from (Write(main, text), Remove(draft))
    if fronted:
        yield Run(("systemctl", "enable", "caddy"))
    reload = "reload-or-restart" if fronted else "try-reload-or-restart"
    yield Run(
        ("systemctl", reload, "caddy"), "See `sudo journalctl -u caddy`. Another server may have ports 80 and 443."
    )


def advice(ventures: Sequence[Path]) -> list[str]:
    """What is left for the owner to do."""
    return [reach.advice(it) for it in map(_storefront, ventures) if it and it.domain != "localhost"]


def _storefront(root: Path) -> StorefrontSettings | None:
    with open_venture(root, environ={}) as venture:
        return venture.settings.find(StorefrontSettings)
