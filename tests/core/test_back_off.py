from datetime import timedelta

from solvent.core.back_off import back_off


def test_it_doubles_up_to_the_longest_however_many_failures_there_are():
    waits = [back_off(timedelta(minutes=5), doublings, timedelta(hours=1)) for doublings in (0, 1, 3, 4, 10**6)]
    assert waits == [timedelta(minutes=minutes) for minutes in (5, 10, 40, 60, 60)]
