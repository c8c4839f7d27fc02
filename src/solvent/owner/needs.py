"""What the core needs of the owner: decisions, actions that are stuck, and agents that cannot work."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby

from solvent.core.clock import span
from solvent.core.text import line
from solvent.gate import action_records, alerts, requests, unread, waker
from solvent.gate.alerts import Notice
from solvent.gate.needs import DIAGNOSE, Need, Needs, NoticeKind, Rank, Remedy
from solvent.gate.requests import Request
from solvent.memory.model import keywords_only
from solvent.models import health
from solvent.models.events import ToolFinished
from solvent.owner import obstacles
from solvent.owner.connecting import launch_hold
from solvent.owner.obstacles import SETTINGS, TELL
from solvent.owner.wording import InRoom
from solvent.store.venture import Venture
from solvent.venture import charter, life, shifts
from solvent.venture.events import OwnerEdited, ShiftEnded
from solvent.venture.shifts import Shift

MOST_NAMED = 3
UNDER_WAY = timedelta(minutes=1)
"""An approved action that has no known obstacle is given this long to start."""
HUNG = timedelta(hours=1)
A_DAY = timedelta(days=1)


def _state(venture: Venture) -> Iterator[Need]:
    if halt := obstacles.of_venture(venture):
        if halt.remedies:
            kind = "restored" if life.RESUME_BLOCKED.get(venture) else halt.kind
            yield Need(kind, halt.text, halt.remedies, Rank.HALTED)
    elif venture.launched_at is None:
        start = obstacles.START
        if launch_hold.is_held(venture):  # a `run` that is up takes over once `wake` has launched it
            start = Remedy("Set up and launch", "wake" if obstacles.is_running(venture) else "run --launch", "/setup")
        yield Need("not_launched", "The venture has not launched.", (start,), Rank.HALTED)
    # An owner who has only ever used `wake` is not missing a daemon.
    elif (beat := life.LAST_BEAT.get(venture)) and not obstacles.is_running(venture):
        text = (
            f"Solvent has not been running since {venture.local(beat)}: no shift starts, and no sale or mail is seen."
        )
        yield Need("not_running", text, (obstacles.START,), Rank.HALTED)


def _named(request: Request) -> str:
    to = f" to {line(request.recipient, 80)}" if request.recipient else ""
    return f"{request.title or request.action}{to}: {line(request.topic, 140)}"


def _requests(venture: Venture) -> Iterator[Need]:
    """Those for one action are one entry."""
    waiting = sorted(requests.pending(venture), key=lambda request: request.action)
    for first, *more in (group for _, group in groupby(waiting, key=lambda request: request.action)):
        if more:
            named = "; ".join(map(_named, [first, *more][:MOST_NAMED])) + (
                "; and more" if more[MOST_NAMED - 1 :] else ""
            )
            text, page = f"{len(more) + 1} requests waiting. {named}", "/inbox"
        else:
            text, page = f"1 request waiting. {_named(first)}", f"/requests/{first.id}"
        yield Need("request", text, (Remedy("Decide", "requests", page),), Rank.DECISION, quotes=True)


def _approved(venture: Venture) -> Iterator[Need]:
    for request in requests.in_state(venture, "approved", "running"):
        waited = venture.now() - (request.decided_at or request.created_at)
        why = " ".join(request.missing) or request.result
        if request.state == "running":
            if waited < HUNG:
                continue
        elif not why and (halt := obstacles.of_venture(venture)) and halt.kind == "stopped":
            why = halt.text
        elif not why and waited < UNDER_WAY and obstacles.is_running(venture):
            continue
        last = action_records.find(venture, request.action, key=request.key, last=1)
        why = why or (last[0].result if last else "")
        text = f"Request {request.id} was approved {span(waited)} ago, and has not gone ({_named(request)})."
        back = Remedy("Take it back", f"reject {request.id} --why TEXT", f"/requests/{request.id}")
        remedies = (DIAGNOSE, back) if request.state == "approved" else (DIAGNOSE,)
        yield Need("not_sent", f"{text} {line(why, 600)}".strip(), remedies, Rank.DECISION, quotes=True)


def _unknown(venture: Venture) -> Iterator[Need]:
    for record in action_records.unsettled(venture):
        if record.state == "unknown":
            told = alerts.raised(venture, f"unknown:{record.id}")
            text = told.text if told else f"Nobody knows whether action {record.id} ({record.name}) happened."
            remedies = tuple(
                Remedy(
                    label, f"resolve {record.id} {flag}", form=f"/actions/{record.id}/resolve", fields={"happened": it}
                )
                for label, flag, it in (
                    ("It happened", "--happened", "true"),
                    ("It did not happen", "--did-not-happen", "false"),
                )
            )
            yield Need("unknown_outcome", text, remedies, Rank.DECISION)


def _fruitless(venture: Venture) -> Iterator[Need]:
    """By the record of its calls, whatever the handover says."""
    for agent in venture.settings.staff if life.current(venture).phase != "ended" else ():
        if (shift := next((it for it in shifts.ended(venture, agent, 3) if it.steps), None)) is None:
            continue
        if shift.outcome == "no_work":
            text = f"{agent} did no work in its last shift. {line(shift.reason, 200)}"
        elif shift.outcome != "stopped" and (failure := _every_call_failed(venture, shift)):
            text = f"Every call in the last shift of {agent} failed. {failure}"
        else:
            continue
        look = Remedy("Read the shift", f"log --shift {shift.id}", f"/shifts/{shift.id}")
        yield Need("failed_shift", text, (look,), Rank.HALTED, dismiss=f"shift-{shift.id}", quotes=True)


def _every_call_failed(venture: Venture, shift: Shift) -> str:
    """The last failure, if there was no success."""
    for most in (1, None):  # the first call usually settles it
        results = venture.log.events(shift=shift.id, kinds=[ToolFinished], first=most)
        if not results or any(ToolFinished.of(event).ok for event in results):
            return ""
    return f"The last said: {line(venture.log.body(results[-1].body), 200)}"


def _files(venture: Venture) -> Iterator[Need]:
    if why := keywords_only(venture.folder.state / "memory"):
        yield Need("memory", f"Memory is searched by keyword only. {why}", (DIAGNOSE,))


def _cannot_work(venture: Venture, notice: Notice) -> bool:
    """A limit that was too tight may be so no longer, once the settings have changed."""
    if notice.name not in venture.settings.staff:
        return False
    if (last := shifts.last_ended(venture, notice.name)) is None or last.outcome != "limit":
        return True
    ended = venture.log.events(shift=last.id, kinds=[ShiftEnded])
    edited = ended and venture.log.events(after=ended[0].seq, kinds=[OwnerEdited], first=1)
    return not (edited or charter.is_edited(venture, "settings"))


def _is_unmended(venture: Venture, notice: Notice) -> bool:
    from solvent.gate import features

    has_own_line = any(request.action == notice.name for request in requests.in_state(venture, "approved"))
    return notice.name in features.actions(venture) and not has_own_line


def _is_down(venture: Venture, notice: Notice) -> bool:
    model = notice.name.partition(":")[0]
    return model in venture.settings.models and health.down(venture, model) is not None


def _overcharges(venture: Venture, notice: Notice) -> bool:
    return notice.name in venture.settings.models and not charter.is_edited(venture, "settings")


def _is_recent(venture: Venture, notice: Notice) -> bool:
    return venture.now() - notice.since_at < A_DAY


def _is_a_channel(venture: Venture, notice: Notice) -> bool:
    from solvent.owner.outbox import Channels

    return any(channel.name == notice.name for part in venture.parts(Channels) for channel in part.find(venture))


def _is_staff(venture: Venture, notice: Notice) -> bool:
    return notice.name in venture.settings.staff and life.current(venture).phase != "ended"


FEATURE = (
    *map(Needs, (_state, _requests, _approved, _unknown, unread.needs, _fruitless, _files)),
    NoticeKind("unknown", listed=False),
    NoticeKind("restored", listed=False),
    NoticeKind("mend", _is_unmended, rank=Rank.HALTED, dismissible=True),
    NoticeKind("down", _is_down, (DIAGNOSE,), Rank.HALTED, kind="model_down"),
    NoticeKind("shift", _cannot_work, (DIAGNOSE,), Rank.HALTED, kind="cannot_work"),
    NoticeKind("dearer_tier", lambda venture, notice: notice.name in venture.settings.models),
    NoticeKind("overrun", _overcharges, (SETTINGS,)),
    NoticeKind("usage", lambda venture, notice: _overcharges(venture, notice) and _is_recent(venture, notice)),
    NoticeKind("stall", _is_staff, (TELL,), Rank.HALTED),
    NoticeKind("dry-spell", lambda venture, _: life.current(venture).phase != "ended", (TELL,)),
    NoticeKind("chain", lambda venture, _: waker.was_cut_lately(venture), (TELL,)),
    NoticeKind("clock", remedies=(Remedy("Answer", "clock"),), rank=Rank.DECISION),
    NoticeKind("constitution", lambda venture, _: charter.is_constitution_edited(venture), (SETTINGS,)),
    NoticeKind("reader", lambda venture, _: not charter.is_edited(venture, "settings")),
    NoticeKind("unreachable", _is_a_channel),
    NoticeKind(
        "parked",
        lambda venture, notice: _is_recent(venture, notice) and _is_a_channel(venture, notice),
        dismissible=True,
    ),
    InRoom("Inbox", "requests", "approve", "reject", "resolve", "grant", "grants", "revoke", "dismiss"),
    InRoom("Overview", "status", "stop", "resume"),
    InRoom("Books", "books", "fund", "withdraw"),
    InRoom("Customers", "orders", "customers"),
    InRoom("Messages", "tell"),
    InRoom("Live", "log"),
    InRoom("Settings", "limits", "sites", "allow"),
    InRoom("Evidence", "claims", "judge", "funnel", "readings"),
)
