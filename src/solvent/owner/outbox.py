"""Sends alerts from the log to a channel. Progress is saved after each send, so a crash may repeat one, not lose it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from solvent.core import locks
from solvent.core.back_off import back_off
from solvent.core.clock import stamp
from solvent.core.errors import SolventError
from solvent.core.events import Event
from solvent.core.text import line, printable
from solvent.gate import alerts, digest, requests
from solvent.gate.events import AlertSent, RequestEdited
from solvent.gate.features import Chore
from solvent.gate.requests import Request
from solvent.owner import wording
from solvent.store.facts import Fact
from solvent.store.venture import Venture

EVERY = timedelta(minutes=2)
MOST_TRIES = 10
NOTICE_AT_TRY = 3
MOST_PARTS = 8
LONGEST_WAIT = timedelta(hours=1)
RECENT = timedelta(minutes=10)
PARKED_FOR = timedelta(days=1)


class NotSent(SolventError):
    def __init__(self, cause: str, fix: str = "", *, permanent: bool = False, retry_after_s: float = 0) -> None:
        super().__init__(cause, fix)
        self.permanent = permanent
        """The same message would be refused again."""
        self.retry_after_s = retry_after_s


@dataclass(frozen=True)
class Channel:
    name: str
    """Shown to the owner, and the key of its place in the log."""
    size: int
    """UTF-16 units in one message."""
    send: Callable[[str, Sequence[Request]], None]
    """Gets the requests with the last part of its card, if the card was whole. Raises NotSent."""
    commands: wording.Own = field(default_factory=dict)
    """Those of the terminal that the owner can give here too."""


class Channels(Chore):
    """A feature's ways to reach the owner. As a chore it delivers the alerts, so one that hangs delays no other."""

    def __init__(self, name: str, find: Callable[[Venture], Sequence[Channel]]) -> None:
        super().__init__(name, EVERY, lambda venture: deliver(venture, find(venture)), (AlertSent,), with_wake=True)
        self.find = find


@dataclass(frozen=True)
class _Place:
    """How far a channel has got in the log."""

    since: str
    """Of alerts before this, only those that still need the owner are sent."""
    seq: int = 0
    """The last alert that is done with."""
    parts: int = 0
    """How many of the next alert's have been sent."""
    tries: int = 0
    retry_at: str = ""


_PLACE = Fact[_Place | None]("outbox", None)
_MISSED = Fact[list[int]]("outbox_missed", [])
"""For each channel, the alerts that it was given up on during an outage."""


def split(text: str, size: int) -> tuple[list[str], bool]:
    """Numbered messages of at most `size` UTF-16 units, and whether they hold all of the text."""
    rest = printable(text.encode(errors="replace").decode()).strip() or "(empty)"
    if len(rest.encode("utf-16-le")) <= 2 * size:
        return [rest], True
    parts: list[str] = []
    space = max(size - len("(8/8, the rest is cut)\n"), 2)
    while rest and len(parts) < MOST_PARTS:
        part = rest[:space].encode("utf-16-le")[: 2 * space].decode("utf-16-le", errors="ignore")
        if len(part) < len(rest) and (end := part.rfind("\n", len(part) * 3 // 4)) > 0:
            part = part[: end + 1]
        parts.append(part)
        rest = rest[len(part) :]
    ending = ", the rest is cut" if rest else ""
    return [f"({n}/{len(parts)}{ending * (n == len(parts))})\n{part}" for n, part in enumerate(parts, 1)], not rest


def messages(text: str, size: int, card: Sequence[Request] = ()) -> list[tuple[str, Sequence[Request]]]:
    """The parts to send. The requests go with the last, unless their card was cut."""
    parts, whole = split(text, size)
    return [(part, card if whole and number == len(parts) else ()) for number, part in enumerate(parts, 1)]


def deliver(venture: Venture, channels: Sequence[Channel]) -> None:
    for channel in channels:
        place = _place(venture, channel)
        if place.retry_at <= stamp(venture.now()) and venture.log.events(after=place.seq, kinds=[AlertSent], first=1):
            with locks.waiting_for(venture.folder.lock(f"outbox {channel.name}")):
                _drain(venture, channel)


def _place(venture: Venture, channel: Channel) -> _Place:
    return _PLACE.of(channel.name).get(venture) or _save(venture, channel, _Place(stamp(venture.now() - RECENT)))


def _save(venture: Venture, channel: Channel, place: _Place) -> _Place:
    _PLACE.of(channel.name).put(venture, place)
    return place


def _card(venture: Venture, alert: Event) -> list[Request]:
    """The alert's requests that still wait. None if one was edited since, as its buttons would not match its text."""
    card = [requests.get(venture, number) for number in AlertSent.of(alert).requests]
    if any(request.edited for request in card):
        edits = venture.log.events(after=alert.seq, kinds=[RequestEdited])
        if {RequestEdited.of(event).request for event in edits} & {request.id for request in card}:
            return []
    return [request for request in card if request.state == "pending"]


def _text(venture: Venture, channel: Channel, alert: Event) -> str:
    """A card and an agent's words are shown exactly as they are."""
    sent, text = AlertSent.of(alert), venture.log.body(alert.body)
    if sent.topic == "morning":
        brief, *card = text.partition(digest.BEFORE_THE_CARD)
        return "".join([wording.reword(venture, brief, channel.commands), *card])
    return (
        text if sent.request or sent.topic in ("said", "announce") else wording.reword(venture, text, channel.commands)
    )


def _drain(venture: Venture, channel: Channel) -> None:
    place, reached, missed = _place(venture, channel), False, _MISSED.of(channel.name)
    for alert in venture.log.scan(after=place.seq, kinds=[AlertSent]):
        card = _card(venture, alert)
        if not _is_wanted(venture, channel, place, alert, card):
            place = _Place(place.since, alert.seq)
            continue
        try:
            for message in messages(_text(venture, channel, alert), channel.size, card)[place.parts :]:
                channel.send(*message)
                place = _save(venture, channel, replace(place, parts=place.parts + 1))
        except NotSent as error:
            if not error.permanent and place.tries + 1 < MOST_TRIES:
                _put_off(venture, channel, place, error)
                return
            _park(venture, channel, alert, error)
            if not error.permanent and AlertSent.of(alert).topic != f"parked:{channel.name}":
                missed.put(venture, [*missed.get(venture), alert.seq])
        else:
            reached = True
            _clear_notices(venture, channel)
        place = _save(venture, channel, _Place(place.since, alert.seq))
    _save(venture, channel, place)
    if reached:
        _send_missed(venture, channel, place)


def _send_missed(venture: Venture, channel: Channel, place: _Place) -> None:
    """Those parked in a long outage get one more try, now that the channel is known to work."""
    while missed := _MISSED.of(channel.name).get(venture):
        (alert,) = venture.log.events(after=missed[0] - 1, first=1)
        card = _card(venture, alert)
        text, failed = f"Delayed, from {venture.local(alert.at)}:\n{_text(venture, channel, alert)}", False
        try:
            if _is_wanted(venture, channel, place, alert, card):
                for message in messages(text, channel.size, card):
                    channel.send(*message)
        except NotSent as error:
            if error.retry_after_s:  # it is only busy, so this was no try
                return
            _park(venture, channel, alert, error)
            failed = True
        _MISSED.of(channel.name).put(venture, missed[1:])
        if failed:
            return


def _is_wanted(venture: Venture, channel: Channel, place: _Place, alert: Event, card: Sequence[Request]) -> bool:
    sent = AlertSent.of(alert)
    topic = sent.topic
    if topic == f"unreachable:{channel.name}" or (sent.request and not card and topic != "morning"):
        return False
    if alert.at >= datetime.fromisoformat(place.since):
        return True
    if card:
        return topic != "reminder"
    return (notice := alerts.raised(venture, topic)) is not None and notice.seq < alert.seq


def _put_off(venture: Venture, channel: Channel, place: _Place, error: NotSent) -> None:
    wait = timedelta(seconds=error.retry_after_s) or back_off(timedelta(minutes=1), place.tries, LONGEST_WAIT)
    _save(venture, channel, replace(place, tries=place.tries + 1, retry_at=stamp(venture.now() + wait)))
    if place.tries + 1 >= NOTICE_AT_TRY:
        alerts.notice(venture, f"unreachable:{channel.name}", f"Alerts are not reaching {channel.name}. {error}")


def _park(venture: Venture, channel: Channel, alert: Event, error: NotSent) -> None:
    """Gives up on an alert, and raises a notice. If the notice's own alert fails too, it is dropped."""
    key = f"parked:{channel.name}"
    if AlertSent.of(alert).topic != key:
        start = line(venture.log.body(alert.body), 160)
        text = f"An alert (event {alert.seq} in `solvent log`) did not reach {channel.name}. {error} It began: {start}"
        alerts.notice(venture, key, text)


def _clear_notices(venture: Venture, channel: Channel) -> None:
    alerts.clear(venture, f"unreachable:{channel.name}")
    key = f"parked:{channel.name}"
    if (notice := alerts.raised(venture, key)) and notice.since_at <= venture.now() - PARKED_FOR:
        alerts.clear(venture, key)
