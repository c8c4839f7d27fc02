from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from solvent.core.errors import SolventError
from solvent.jobs import times

ZONE = ZoneInfo("America/New_York")
NOW = datetime(2027, 3, 12, 15, tzinfo=UTC)  # 10:00 on the Friday before the clocks go forward
MEANT = {
    "03-12 15:30": ["2027-03-12 15:30", "2027-03-12T15:30:00", "2027-03-12T20:30:00.000Z", "15:30", "3:30 PM"],
    "03-12 16:00": ["2027-03-12T22:00+01:00", "2027-03-12 21:00 UTC", "today at 4pm", "16:00 America/New_York"],
    "03-12 11:30": ["in 90 minutes", "+1h30m", "1.5 hours", "in 1 hour and 30 minutes"],
    "03-13 09:00": ["tomorrow", "9am", "tomorrow morning", "2027-03-13", "Sat", "9:00 tomorrow"],
    "03-15 09:00": ["Monday", "next Monday at 9 a.m.", "Mon 15 Mar 09:00", "March 15th, 2027", "in 3 days at 9am"],
    "03-19 09:00": ["Friday", "next Friday", "Fri 2027-03-19 09:00"],
}


def test_times_are_read_as_they_are_written():
    read = {it: f"{times.moment(it, NOW, ZONE).astimezone(ZONE):%m-%d %H:%M}" for ways in MEANT.values() for it in ways}
    assert read == {it: meant for meant, ways in MEANT.items() for it in ways}


def test_a_time_in_doubt_is_refused():
    for text in ["soon", "03/04/2027", "9", "25:00", "13pm", "Tue 15 Mar", "next", "2027-02-30", "9999999 weeks", "at"]:
        with pytest.raises(SolventError, match="not clearly one time"):
            times.moment(text, NOW, ZONE)
