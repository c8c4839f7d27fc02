from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvent.connectors.telegram import feature
from solvent.gate import alerts, batches
from solvent.owner import outbox
from solvent.rehearsal.services.server import Fault, Response
from solvent.rehearsal.services.telegram import refusal
from tests.connectors import hooks
from tests.connectors.telegram.phone import TOKEN


def wait(phone, **length):
    phone.lab.clock.advance(timedelta(**length))
    batches.remind_and_expire(phone.venture)
    return [message["text"] for message in phone.alerts()]


@given(st.lists(st.sampled_from(["a", "🙂", "\n", "_", "é" * 9]), min_size=1, max_size=60).map("".join))
def test_split_messages_fit_and_lose_nothing(text):
    parts, whole = outbox.split(f"<{text}>", 60)
    assert all(len(part.encode("utf-16-le")) <= 120 for part in parts)
    joined = "".join(part.partition("\n")[2] for part in parts) if len(parts) > 1 else parts[0]
    assert joined == f"<{text}>" if whole else f"<{text}>".startswith(joined)


@pytest.mark.parametrize("text", ["!" * 4096, "🙂" * 2049, "an_unclosed *mark"])
def test_text_that_telegram_would_refuse_arrives_whole(phone, text):
    alerts.send(phone.venture, "said", text)
    assert "".join(message["text"].split("\n")[-1] for message in phone.alerts()) == text


def test_a_card_that_was_cut_has_no_button(phone):
    request = phone.lab.act("venture.end", reason="Done.").id
    alerts.send(phone.venture, "reminder", "x" * 50_000, request=request)
    card, *long = phone.alerts()
    assert "reply_markup" in card
    assert not any("reply_markup" in message for message in long)
    assert "the rest is cut" in long[-1]["text"]


def test_a_healthy_night_is_silent(phone):
    phone.lab.edit('[agents.operator]\nschedule = "every 4h"')
    phone.lab.pass_time(hours=9)
    assert phone.lab.events("shift.ended")
    assert not phone.telegram.messages


def test_a_request_is_delivered_reminded_once_and_expired(phone):
    phone.lab.act("request.help", question="Which domain?")
    days = [wait(phone, days=days) for days in (0, 1, 1, 6)]
    assert [len(texts) for texts in days] == [1, 1, 0, 0]
    assert days[1][0].startswith("Still waiting. Request 1")
    assert "expired" in phone.say("/approve 1")


def test_a_new_channel_gets_what_still_needs_the_owner_and_no_history(unconnected):
    lab = unconnected.lab
    alerts.send(lab.venture, "said", "Old news")
    for key in ("mended", "standing"):
        alerts.notice(lab.venture, key, key)
    alerts.clear(lab.venture, "mended")
    lab.cli("approve", lab.act("request.help", question="Decided").id, "--note", "Yes")
    lab.act("request.help", question="Open")
    lab.clock.advance(timedelta(hours=5))
    standing, card = unconnected.connect().alerts()
    assert standing["text"] == "standing"
    assert "Open" in card["text"]


@pytest.mark.parametrize("answer", ["hang up", Response(502), Response(200), refusal(429, "Too Many Requests", 100)])
def test_a_passing_failure_is_retried_later_in_order_from_the_part_that_failed(phone, answer):
    alerts.send(phone.venture, "said", "x" * 5000)
    alerts.send(phone.venture, "said", "second")
    phone.telegram.faults += [Fault(Response.json({"ok": True, "result": {}}), after_effect=True), Fault(answer)]
    assert len(phone.alerts()) == 1
    alerts.send(phone.venture, "said", "third")
    assert not wait(phone, seconds=30)
    assert [text[:5] for text in wait(phone, minutes=2)] == ["(2/2)", "secon", "third"]
    assert not wait(phone, hours=1)


def test_a_message_refused_for_good_is_parked_where_the_owner_sees_it(phone):
    phone.telegram.faults.append(Fault(refusal(400, "Bad Request: no")))
    for text in ("first", "second"):
        alerts.send(phone.venture, "said", text)
    assert wait(phone)[0] == "second"
    assert "It began: first" in phone.lab.cli("status").output
    alerts.send(phone.venture, "said", "third")
    wait(phone, days=1)
    assert not alerts.notices(phone.venture)


@pytest.mark.parametrize("answer", [refusal(403, "Forbidden: bot was blocked by the user"), Response(500)])
def test_nothing_is_retried_for_ever_and_the_token_is_never_stored(phone, answer):
    phone.telegram.faults += [Fault(answer)] * 99
    alerts.send(phone.venture, "said", "first")
    for hours in (0, *[1] * 40):
        wait(phone, hours=hours)
    assert len(phone.telegram.requests) <= 2 * outbox.MOST_TRIES
    assert any("did not reach" in notice.text for notice in alerts.notices(phone.venture))
    assert not any(TOKEN.encode() in path.read_bytes() for path in phone.venture.folder.state.glob("solvent.db*"))


def test_alerts_parked_in_a_long_outage_are_sent_once_the_channel_works_again(phone):
    phone.telegram.faults += [Fault(Response(500))] * 99
    for text in ("A customer disputes 20.00", "The venture has ended"):
        alerts.send(phone.venture, "said", text)
    for hours in (0, *[1] * 40):
        wait(phone, hours=hours)
    phone.telegram.faults.clear()
    alerts.send(phone.venture, "said", "Good morning")
    said = "\n".join(wait(phone, hours=1) + wait(phone, hours=1))
    assert [said.count(f":\n{text}") for text in ("A customer disputes", "The venture has ended")] == [1, 1]


def test_a_crash_before_the_send_is_recorded_repeats_the_alert_and_never_loses_it(phone):
    def crash(*_):
        raise KeyboardInterrupt

    got = []
    alerts.send(phone.venture, "said", "first")
    with pytest.raises(KeyboardInterrupt):
        outbox.deliver(phone.venture, [outbox.Channel("test", 99, crash)])
    for _ in range(2):
        outbox.deliver(phone.lab.open(), [outbox.Channel("test", 99, lambda text, _: got.append(text))])
    assert got == ["first"]


def test_doctor_tries_the_token(phone):
    assert [check.result for check in hooks.checks(feature.FEATURE, phone.venture, True)] == ["pass"]
    assert len(phone.telegram.messages) == 1
    phone.telegram.token = "another"
    (check,) = hooks.checks(feature.FEATURE, phone.venture, False)
    assert (check.result, check.fix) == ("fail", "Check the bot's token in .env.")
