"""Two mails go unasked for each one received, beside an order's delivery."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from solvent.gate import gate
from solvent.gate.action import Caller
from solvent.rehearsal.services.mail import Fault
from tests.connectors.mail.office import ANN, new_words


def states(office, times, **more):
    return [office.send(**more).state for _ in range(times)]


def test_one_reply_earns_two_mails_and_the_third_asks(office):
    sent = office.send_approved()
    first = office.receive(office.post.reply(sent, "How much?"))["id"]
    assert states(office, 2, reply_to=first) == ["done", "done"]
    office.send_approved(reply_to=first)
    assert states(office, 1, reply_to=first) == ["waiting"]
    second = office.receive(office.post.reply(sent, "And for two sites?"))["id"]
    assert states(office, 3, reply_to=second) == ["done", "done", "waiting"]


def test_a_customer_gets_one_delivery_and_two_mails_for_each_of_theirs(office):
    order = office.paid(ANN)
    assert states(office, 1) == ["waiting"]
    office.hear_from(ANN)
    assert states(office, 3) == ["done", "done", "waiting"]
    assert states(office, 2, order=order.id) == ["done", "refused"]
    assert states(office, 1, order=office.paid(ANN, live=False).id) == ["waiting"]


@pytest.mark.parametrize(
    "headers", [{"Auto-Submitted": "auto-replied"}, {"Authentication-Results": "mx; dmarc=fail"}, None]
)
def test_automatic_replies_forgeries_and_bounces_earn_nothing(office, headers):
    office.paid(ANN)
    sent = office.send_approved()
    office.receive(office.post.reply(sent, "Noted.", headers) if headers else office.post.bounce(sent, "5.2.2"))
    assert states(office, 1) == ["waiting"]


def test_a_mail_that_did_not_leave_uses_nothing_and_one_received_twice_counts_once(office):
    office.paid(ANN)
    message = office.post.compose(ANN, "A question", "Do you check sitemaps?")
    office.receive(message)
    office.receive(message)
    office.post.faults.append(Fault("RCPT", "451 Later"))
    assert states(office, 4) == ["failed", "done", "done", "waiting"]


@pytest.mark.parametrize("delivering", [False, True])
def test_calls_at_once_do_not_slip_under(office, delivering):
    order = office.paid(ANN)
    office.hear_from(ANN)
    args = {"to": ANN, "subject": "News", **({"order": order.id} if delivering else {})}
    calls = [(office.lab.open(), {**args, "body": new_words()}) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda call: gate.propose(call[0], Caller("operator"), "mail.send", call[1]), calls))
    assert 1 <= len(office.post.sent) <= (1 if delivering else 2)
