"""Times and lengths of time, as people and models write them."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from solvent.core.errors import SolventError

MORNING = time(9)
"""For a day with no time."""
_FORMS = 'Write it as "2027-03-04 15:30", "tomorrow 9am", "Friday 14:00" or "in 3 days".'
_UNITS = {"s|secs?|seconds?": 1, "m|mins?|minutes?": 60, "h|hrs?|hours?": 3600, "d|days?": 86400, "w|weeks?": 604800}
_LENGTH = rf"(\d{{1,7}}(?:\.\d+)?|an? |one |) ?({'|'.join(_UNITS)})(?![a-z])"
_NAMED_LENGTHS = {"hourly": "1h", "daily": "1d", "weekly": "1w", "half an hour": "30m"}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = "january february march april may june july august september october november december"
_NAMED_TIMES = {"noon": 12, "midday": 12, "morning": 9, "afternoon": 14, "evening": 18}
_CLOCK = re.compile(r"\b(\d\d?)(?:[:.](\d\d)(?::(\d\d))?)? ?([ap])\.?m\b\.?|\b(\d\d?):(\d\d)(?::(\d\d))?\b")
_OFFSET = re.compile(r"(?:(?<=\d)z| (?:utc|gmt)|(?: ?utc| ?gmt| |(?<=:\d\d))([+-])(\d\d?)(?::?(\d\d))?)$")


def length(text: str) -> timedelta | None:
    """Such as "90m", "every 2 hours" or "1h 30m"."""
    text = re.sub(r"^(?:in |every |\+)| (?:from now|later)$|,| and\b", "", " ".join(text.lower().split()))
    text = _NAMED_LENGTHS.get(text, text)
    if not text or len(text) > 60 or re.sub(_LENGTH, "", text).strip():
        return None
    seconds = 0.0
    for number, unit in re.findall(_LENGTH, text):
        size = next(size for names, size in _UNITS.items() if re.fullmatch(names, unit))
        seconds += size * (float(number) if number[:1].isdigit() else 1)
    return timedelta(seconds=seconds)


def moment(text: str, now: datetime, zone: tzinfo) -> datetime:
    """In UTC. With no offset it is the time in `zone`, and with no date the next such time."""
    try:
        return _moment(" ".join(text.lower().replace(",", " ").split()), now, zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise SolventError(f"{text[:60]!r} is not clearly one time.", _FORMS) from None


def _moment(text: str, now: datetime, zone: tzinfo) -> datetime:
    if (ahead := length(text)) is not None:
        return now + ahead
    text = text.removesuffix(f" {str(zone).lower()}")
    if offset := _OFFSET.search(text):
        sign, hours, minutes = offset.groups("0")
        zone = time.fromisoformat(f"00:00{sign.replace('0', '+')}{hours:0>2}:{minutes:0>2}").tzinfo or UTC
        text = text[: offset.start()]
    text = re.sub(r"(?<=:\d\d)\.\d+$", "", re.sub(r"(?<=\d)t(?=\d)", " ", text))
    clock, words = _clock(text)
    today = now.astimezone(zone).date()
    if not words and clock is None:
        raise ValueError
    times = [datetime.combine(day, clock or MORNING, zone) for day in _days(words, today)]
    return next((at for at in times if at > now), times[-1])


def _clock(text: str) -> tuple[time | None, list[str]]:
    """The time of day, and the words that are left."""
    clock = None
    if found := _CLOCK.search(text):
        hour, minute, second = (int(it or 0) for it in (found.group(1, 2, 3) if found[4] else found.group(5, 6, 7)))
        if found[4] and hour > 12:
            raise ValueError
        clock = time(hour % 12 + 12 * (found[4] == "p") if found[4] else hour, minute, second)
        text = text.replace(found[0], " ", 1)
    words = [word for word in text.split() if word not in ("at", "on", "the", "of", "this")]
    if clock is None and words and words[-1] in _NAMED_TIMES:
        clock = time(_NAMED_TIMES[words.pop()])
    return clock, words


def _days(words: list[str], today: date) -> list[date]:
    """Those that the words may mean, earliest first."""
    if not words:
        return [today, today + timedelta(days=1)]
    if words in (["today"], ["tomorrow"]):
        return [today + timedelta(days=words == ["tomorrow"])]
    if (ahead := length(" ".join(words))) and not ahead % timedelta(days=1):
        return [today + ahead]
    coming = words[0] == "next"
    if (weekday := _named(words[coming], _WEEKDAYS) if words[coming:] else None) is None:
        return _dates(words, today)
    if rest := words[coming + 1 :]:
        if fitting := [day for day in _dates(rest, today)[:2] if day.weekday() == weekday]:
            return fitting
        raise ValueError
    first = today + timedelta(days=(weekday - today.weekday()) % 7 or 7 * coming)
    return [first, first + timedelta(days=7)]


def _dates(words: list[str], today: date) -> list[date]:
    if found := re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", " ".join(words)):
        return [date(*map(int, found.groups()))]
    (month,) = (it for word in words if (it := _named(word, tuple(_MONTHS.split()))) is not None)
    day, *year = (int(re.sub("(st|nd|rd|th)$", "", word)) for word in words if word[0].isdigit())
    if len(words) != 2 + len(year) or year[1:]:
        raise ValueError
    # A day that has only just gone by is a slip, and does not mean next year's.
    this = date(year[0] if year else today.year, month + 1, day)
    return [this.replace(year=this.year + 1) if not year and today - this > timedelta(days=90) else this]


def _named(word: str, names: tuple[str, ...]) -> int | None:
    word = word.rstrip(".")
    return next((place for place, name in enumerate(names) if len(word) >= 3 and name.startswith(word)), None)
