"""The storefront as a host for sites. To record a deployment is to publish it."""

from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any, Literal

from solvent.core import locks
from solvent.core.decoder import decode
from solvent.core.errors import SolventError
from solvent.gate.action import Failed, Receipt
from solvent.gate.stop import Stopped
from solvent.sites.hosts import Deployed, Deployment, Host, site_of
from solvent.sites.register import Site
from solvent.store.venture import Venture
from solvent.storefront import versions
from solvent.storefront.apps import frozen_app, previews, running
from solvent.storefront.apps.frozen_app import FrozenApp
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

    def brief(self, venture: Venture) -> str:
        return f"New sites go to NAME.{venture.settings.table(StorefrontSettings).domain}. With `run`, one is an app."

    def freeze_app(self, call: Deployment, run: str) -> Mapping[str, Any]:
        """It is tried at once, so that the owner is never asked about an app that does not work."""
        versions.tidy(call.venture)
        frozen = frozen_app.freeze(call.venture, call.args.path)
        _try_out(call, decode(FrozenApp, {**frozen, "run": run}))
        return frozen

    def preview(self, call: Deployment) -> str:
        return previews.link(call.venture, call.args.name, call.key) if call.frozen_as(FrozenApp).run else ""

    def check(self, call: Deployment) -> None:
        if call.args.domain and f"://{call.args.domain}/" not in self.where(call):
            raise SolventError(f"This site's address is {self.where(call)}.", "Leave `domain` out.")
        if call.args.name.endswith(PREVIEW):
            raise SolventError(f"A name that ends in {PREVIEW} is kept for previews.", "Use another.")

    def deploy(self, call: Deployment) -> Receipt:
        if call.request and (app := call.frozen_as(FrozenApp)).run:  # its data may have changed while it waited
            _try_out(call, app)
        url, live = self.where(call), is_serving(call.venture)
        state = "and it is live." if live else "and it will be served once the owner's `solvent run` is up."
        return Receipt(
            f"Deployed to {url} {state}", vars(Deployed(call.args.name, url, None, live)), standing="observed"
        )

    def look_up(self, call: Deployment) -> Literal["absent"]:
        return "absent"

    def changed(self, venture: Venture, name: str) -> None:
        versions.note_change(venture, name)

    def address(self, venture: Venture, name: str, domain: str | None) -> str:
        return venture.settings.table(StorefrontSettings).url(name)

    def is_live(self, venture: Venture, site: Site) -> bool:
        return is_serving(venture)


def _try_out(call: Deployment, app: FrozenApp) -> None:
    try:
        running.try_out(call.venture, call.args.name, app, call.caller.agent)
    except SolventError as error:
        outcome = "The version before stays up." if site_of(call) else "Nothing was published."
        raise Failed(str(error), outcome, temporary=isinstance(error, Stopped)) from error


FEATURE = (Storefront(),)
