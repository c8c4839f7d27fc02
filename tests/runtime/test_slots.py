"""A slot that cannot be worked on time is worked once, afterwards."""

import random
from datetime import timedelta

import pytest

from solvent.runtime import scheduler
from solvent.venture import shifts
from tests.lab import START, finish

ZONES = ["UTC", "Europe/Berlin", "Asia/Tokyo", "America/New_York", "Asia/Kolkata", "America/Los_Angeles"]


def scheduled(make_lab, schedule="0 12 * * *"):
    lab = make_lab(f'[stalls]\nobserve_only = true\n[agents.operator]\nschedule = "{schedule}"').launch()
    lab.tick()
    return lab


def worked(lab):
    """Hours from 09:00 UTC on the first day."""
    return [(event.at - START) / timedelta(hours=1) for event in lab.events("shift.queued") if event.data["slot"]]


@pytest.mark.parametrize("sleep", [{}, {"sleep_minutes": 1440}])
def test_a_slot_during_another_shift_follows_it(make_lab, sleep):
    lab = scheduled(make_lab)
    lab.pass_time(hours=2, minutes=55)

    def past_noon(seen):
        lab.clock.advance(timedelta(minutes=20))
        scheduler.tick(lab.open())
        return finish(**sleep)

    lab.play(past_noon)
    lab.cli("tell", "Hello.")
    lab.pass_time(hours=25)
    assert worked(lab) == [3.25, 27] and not lab.events("slot.skipped")


def test_a_slot_during_a_crash_follows_the_resumed_shift(make_lab):
    lab = scheduled(make_lab)
    shifts.claim(lab.venture, shifts.queue(lab.venture, "operator", "a task"))
    lab.clock.advance(timedelta(hours=5))
    lab.pass_time(hours=1)
    assert worked(lab) == [5] and lab.model.count == 2


@pytest.mark.parametrize(
    ("schedule", "after", "zone", "hours"),
    [
        ("0 12 * * *", 1, "Asia/Tokyo", [1, 18]),
        ("0 12 * * *", 4, "Asia/Tokyo", [3, 18]),
        ("0 12 * * *", 1, "America/New_York", [8]),
        ("0 12 * * *", 4, "America/New_York", [3]),
        ("0 */4 * * *", 4, "America/Los_Angeles", [3, 7, 11, 15, 19, 23]),
        ("every 10h", 4, "Asia/Tokyo", [10, 20]),
    ],
)
def test_an_edited_time_zone_neither_loses_a_slot_nor_repeats_it(make_lab, schedule, after, zone, hours):
    lab = scheduled(make_lab, schedule)
    lab.pass_time(hours=after)
    lab.edit(f'[venture]\ntimezone = "{zone}"')
    lab.pass_time(hours=24 - after)
    assert worked(lab) == hours


@pytest.mark.parametrize("seed", range(8))
def test_every_day_has_one_shift_whatever_comes_between(make_lab, seed):
    dice, lab = random.Random(seed), scheduled(make_lab)
    for _ in range(60):
        busy = shifts.open_of(lab.venture, "operator")
        match dice.choice(["work", "crash", "zone", "nothing"]):
            case "work" if not busy:
                shifts.queue(lab.venture, "operator", "a task")
            case "crash":
                lab.venture = lab.open()
            case "zone":
                lab.edit(f'[venture]\ntimezone = "{dice.choice(ZONES)}"')
        lab.clock.advance(timedelta(minutes=dice.randrange(1, 360)))
        scheduler.tick(lab.venture)
        while busy := shifts.open_of(lab.venture, "operator"):
            shifts.end(lab.venture, busy, "finished", "", 0, None)
            scheduler.tick(lab.venture)
    lab.edit('[venture]\ntimezone = "Asia/Tokyo"')
    scheduler.tick(lab.venture)
    local = lab.clock.now().astimezone(lab.venture.zone)
    noons = (local.date() - START.date()).days + (local.hour >= 12)
    assert len(worked(lab)) == noons and not lab.events("slot.skipped")
