from datetime import timedelta
from itertools import pairwise

import pytest

from solvent.gate import waker
from solvent.runtime import scheduler
from solvent.venture import shifts, wakes
from tests.lab import START, act, finish, shell

OBSERVE_ONLY = "[stalls]\nobserve_only = true\n"


def hourly(make_lab):
    lab = make_lab(f'{OBSERVE_ONLY}[agents.operator]\nschedule = "0 * * * *"').launch()
    lab.tick()
    return lab


def slots_accounted_for(lab):
    taken = [event for event in lab.events("shift.queued") if event.data["slot"]]
    return len(taken), sum(event.data["count"] for event in lab.events("slot.skipped"))


def test_after_twelve_hours_down_there_is_one_catch_up(make_lab):
    lab = hourly(make_lab)
    lab.clock.advance(timedelta(hours=12))
    lab.tick()
    assert lab.model.count == 1 and slots_accounted_for(lab) == (1, 11)


def test_a_slot_is_neither_lost_nor_repeated_by_a_crash(make_lab):
    lab = hourly(make_lab)
    lab.clock.advance(timedelta(hours=1))
    scheduler.tick(lab.venture)
    for _ in range(2):
        lab.venture = lab.open()
        lab.tick()
    assert lab.model.count == 1 and slots_accounted_for(lab) == (1, 0)


def test_slots_during_a_stop_or_a_sleep_are_recorded_skips(make_lab):
    lab = hourly(make_lab)
    lab.cli("stop")
    lab.pass_time(hours=3)
    lab.cli("resume")
    lab.play(finish(sleep_minutes=150))
    lab.pass_time(hours=4)
    assert slots_accounted_for(lab) == (2, 5)
    assert [event.data["why"] for event in lab.events("slot.skipped")] == ["stopped"] * 3 + ["asleep"] * 2


def test_an_agent_that_chooses_cannot_wake_faster_than_the_floor(make_lab):
    lab = make_lab(f'{OBSERVE_ONLY}[agents.operator]\nschedule = "self"')
    lab.play(finish(sleep_minutes=0), finish(sleep_minutes=30), finish(), finish(sleep_minutes=10**9))
    lab.pass_time(days=8)
    starts = [shift.started_at for shift in reversed(shifts.ended(lab.venture, "operator", 99))]
    assert starts[0] == START
    assert [(b - a) / timedelta(minutes=1) for a, b in pairwise(starts[:5])] == [5, 30, 240, 7 * 1440]


def test_a_daily_limit_gone_by_does_not_make_later_shifts_run_back_to_back(make_lab):
    lab = make_lab(f'{OBSERVE_ONLY}[agents.operator]\nschedule = "self"\nmax_steps = 1').launch()
    wakes.change(lab.venture, "operator", limited_until_at=START)
    lab.play(*[shell("true")] * 9)
    lab.pass_time(hours=1)
    assert lab.model.count == 1


def test_ordinary_lines_in_env_disturb_nothing(make_lab):
    secrets = {"TZ": "Europe/London", "MAIL_USER": "operator", "MODEL_KEY": "ollama"}
    lab = make_lab('[venture]\ntimezone = "Europe/London"', secrets=secrets)
    lab.play(act("request.help", question="Is ollama up?"))
    lab.pass_time(hours=4)
    assert lab.json("requests")[0]["args"] == {"question": "Is ollama up?"}


def test_the_owners_message_wakes_a_sleeping_agent_and_its_own_does_not(make_lab):
    lab = make_lab('[agents.operator]\nschedule = "self"')
    lab.wake(finish(sleep_minutes=600))
    waker.wake(lab.venture, "operator", "my own comment", by="operator")
    lab.pass_time(minutes=10)
    assert lab.model.count == 1
    lab.cli("tell", "Wake up.")
    lab.tick()
    assert lab.model.count == 2


def test_agents_cannot_keep_each_other_awake(make_lab):
    lab = make_lab(f'{OBSERVE_ONLY}[agents.a]\nschedule = "events"\n[agents.b]\nschedule = "events"').launch()

    def wake_the_other(seen):
        me, other = ("a", "b") if "You are a," in seen.system else ("b", "a")
        waker.wake(lab.venture, other, "a comment", by=me)
        return finish()

    lab.model.script = wake_the_other
    lab.cli("tell", "Go.")
    lab.pass_time(days=1)
    assert lab.model.count == waker.LONGEST_CHAIN + 1


def test_work_for_one_local_server_goes_one_model_at_a_time(lab):
    local = f'base_url = "{lab.model.url}/v1"\nprice = {{ input = 0, output = 0 }}'
    agents = "".join(f'[agents.{name}]\nmodel = "{model}"\n' for name, model in zip("abcd", "xyxy", strict=True))
    lab.edit(f'[models.x]\nname = "x"\n{local}\n[models.y]\nname = "y"\n{local}\n{agents}')
    scheduler.start_at_once(lab.launch().venture)
    lab.tick()
    assert [seen.model for seen in lab.model.seen] == ["x", "x", "y", "y"]


def test_schedule_lists_slots_with_their_offsets(make_lab):
    lab = make_lab('[venture]\ntimezone = "Europe/Berlin"\n[agents.operator]\nschedule = "0 9 * * 1-5"')
    assert lab.json("schedule", "--from", "2026-10-23T00:00", "--count", 2) == [
        {"agent": "operator", "at": "2026-10-23T09:00:00+02:00"},
        {"agent": "operator", "at": "2026-10-26T09:00:00+01:00"},
    ]


@pytest.mark.parametrize(("schedule", "minutes", "shifts_due"), [("every 4h", 240, 24), ("0 12 * * *", 1440, 4)])
def test_a_sleep_as_long_as_the_schedules_gap_skips_no_slot(make_lab, schedule, minutes, shifts_due):
    zone = '[venture]\ntimezone = "America/New_York"\n'  # whose clocks go forward on the 14th
    lab = make_lab(f'{zone}{OBSERVE_ONLY}[agents.operator]\nschedule = "{schedule}"')
    lab.clock.advance(timedelta(days=11))
    lab.model.script = lambda seen: lab.clock.advance(timedelta(minutes=9)) or finish(sleep_minutes=minutes)
    lab.pass_time(days=4, minutes=1)
    assert slots_accounted_for(lab) == (shifts_due, 0)


def test_an_agent_that_works_only_when_woken_cannot_wake_itself_with_a_sleep(make_lab):
    lab = make_lab(f'{OBSERVE_ONLY}[agents.operator]\nschedule = "events"').launch()
    lab.model.script = lambda seen: finish(sleep_minutes=0)
    lab.cli("tell", "Go.")
    lab.pass_time(minutes=20)
    assert lab.model.count == 1


def test_a_new_schedule_ends_the_sleep_chosen_under_the_old(make_lab):
    lab = make_lab(f'{OBSERVE_ONLY}[agents.operator]\nschedule = "self"')
    lab.play(finish(sleep_minutes=10_000))
    lab.pass_time(minutes=1)
    lab.edit('[agents.operator]\nschedule = "every 1h"')
    lab.pass_time(hours=2)
    assert slots_accounted_for(lab) == (2, 0)
