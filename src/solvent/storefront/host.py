"""The storefront as a host for sites. To record a deployment is to publish it."""

from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Literal

from solvent.core import locks
from solvent.core.errors import SolventError
from solvent.gate.action import Receipt
from solvent.sites.hosts import Deployed, Deployment, Host
from solvent.sites.register import Site
from solvent.store.venture import Venture
from solvent.storefront import catalog
from solvent.storefront.messages import OWN_CHECK, PREVIEW
from solvent.storefront.settings import StorefrontSettings


def is_serving(venture: Venture) -> bool:
    settings = venture.settings.table(StorefrontSettings)
    if not locks.is_held(venture.folder.run_lock):
        return False
    with closing(HTTPConnection("127.0.0.1", settings.port, timeout=5)) as connection:
        try:
            connection.request("GET", OWN_CHECK)
            return connection.getresponse().read(300) == settings.domain.encode()
        except (OSError, HTTPException):
            return False


class Storefront(Host):
    name = StorefrontSettings.KEY
    runs_apps = True

    def terms(self, venture: Venture) -> Mapping[str, str]:
        return {"Storefront": venture.settings.table(StorefrontSettings).domain}

    def where(self, call: Deployment) -> str:
        return self.address(call.venture, call.args.name, None)

    def check(self, call: Deployment) -> None:
        if call.args.domain and f"://{call.args.domain}/" not in self.where(call):
            raise SolventError(f"This site's address is {self.where(call)}.", "Leave `domain` out.")
        if call.args.name.endswith(PREVIEW):
            raise SolventError(f"A name that ends in {PREVIEW} is kept for previews.", "Use another.")

    def deploy(self, call: Deployment) -> Receipt:
        url, live = self.where(call), is_serving(call.venture)
        state = "and it is live." if live else "and it will be served once the owner's `solvent run` is up."
        return Receipt(
            f"Deployed to {url} {state}", vars(Deployed(call.args.name, url, None, live)), standing="observed"
        )

    def look_up(self, call: Deployment) -> Literal["absent"]:
        return "absent"

    def changed(self, venture: Venture, name: str) -> None:
        catalog.note_change(venture)

    def address(self, venture: Venture, name: str, domain: str | None) -> str:
        return venture.settings.table(StorefrontSettings).url(name)

    def is_live(self, venture: Venture, site: Site) -> bool:
        return is_serving(venture)


FEATURE = (Storefront(),)
