"""What the storefront needs of the owner."""

from collections.abc import Iterator

from solvent.core.text import count
from solvent.gate.needs import Need, Needs, NoticeKind, Rank, Remedy, while_set
from solvent.owner.wording import InRoom
from solvent.sites import register
from solvent.store.venture import Venture
from solvent.storefront.apps import crashes
from solvent.storefront.forms import records
from solvent.storefront.settings import StorefrontSettings


def _crashing(venture: Venture) -> Iterator[Need]:
    for site in register.deployed(venture).values():
        if crashes.keeps_crashing(venture, site.name):
            remedies = (
                Remedy("Read its log", f"sites log {site.name}", page=f"/sites/{site.name}"),
                Remedy("Roll it back", f"sites rollback {site.name}", page=f"/sites/{site.name}"),
            )
            text = f"The app at {site.url} keeps crashing, so visitors get an error."
            yield Need("app_crashing", text, remedies, Rank.HALTED, alert=f"app:{site.name}")


def _held_forms(venture: Venture) -> Iterator[Need]:
    if held := records.count_held(venture):
        crowd = sum(held.values()) - held.get("", 0)
        like = f" Of those, {crowd:,} are like many others, and listed last." if crowd > 1 else ""
        read = Remedy("Read the held forms", "forms held", "/forms")
        yield Need("held_forms", f"{count(sum(held.values()), 'form')} waiting for you.{like}", (read,), Rank.DECISION)


FEATURE = (
    Needs(_held_forms),
    InRoom("Inbox", "forms"),
    Needs(_crashing),
    NoticeKind("unreachable", while_set(StorefrontSettings), rank=Rank.HALTED, dismissible=True),
    NoticeKind("storefront", while_set(StorefrontSettings), rank=Rank.HALTED),
)
