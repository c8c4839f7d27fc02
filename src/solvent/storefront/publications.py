"""What the storefront adds to `solvent sites`."""

from solvent.sites.publications import SiteCounts
from solvent.store.venture import Venture
from solvent.storefront import catalog, forms, visitors


def _counts(venture: Venture, site: str) -> dict[str, int]:
    return (
        {"visitors": visitors.total(venture, site), "forms": forms.total(venture, site)}
        if site in catalog.sites(venture)
        else {}
    )


FEATURE = (SiteCounts(_counts),)
