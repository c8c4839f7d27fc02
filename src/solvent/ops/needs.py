"""What the mission needs, and the venture cannot do yet."""

from collections.abc import Iterator

from solvent.gate import readiness
from solvent.gate.needs import Need, Needs, NoticeKind, Rank, Remedy
from solvent.owner.wording import InRoom
from solvent.store.venture import Venture
from solvent.venture import life


def _not_connected(venture: Venture) -> Iterator[Need]:
    if (lacks := readiness.lacking(venture)) and life.current(venture).phase not in ("closing", "ended"):
        names = list(dict.fromkeys(lack.connect for lack in lacks))
        remedies = tuple(Remedy(f"Connect {name}", f"connect {name}", f"/setup/{name}") for name in names)
        yield Need("not_connected", f"The venture cannot yet {readiness.in_words(lacks)}.", remedies, Rank.HALTED)


FEATURE = (
    InRoom("Set-up", "connect"),
    Needs(_not_connected),
    NoticeKind(
        readiness.SPENDS_IN_VAIN,
        lambda venture, _: bool(readiness.bars_to_a_sale(venture)),
        (Remedy("See what is lacking", "connect", "/setup"),),
    ),
)
