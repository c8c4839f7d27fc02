"""What the agent meets when it works with mail."""

from solvent.gate import news
from solvent.owner import commands
from solvent.rehearsal.services.model_script import calls
from tests.connectors.mail.office import ANN, new_words
from tests.lab import act, finish, shell


def test_no_stale_file_is_mailed_and_no_refusal_is_hidden(office):
    lab, order = office.lab, office.paid(ANN)
    office.write("list.csv", b"another customer's list")
    mail = {"to": ANN, "subject": "Your list", "body": new_words(), "order": order.id}
    worked = lab.wake(
        calls(
            shell("sh -c 'exit 2' | cat; exit 1"), act("mail.send", attachments=["list.csv"], **mail), finish("Sent")
        ),
        calls(finish("Delivered order 1"), act("mail.send", attachments=["missing.csv"], **mail)),
        finish("Nothing went."),
    )
    said = [lab.venture.log.body(event.body) for event in lab.events("tool.finished")]
    assert ["an earlier call in this reply failed" in text for text in said] == [False, True, True, False, True]
    assert (office.post.sent, worked.handover.summary) == ([], "Nothing went.")


def test_mails_that_wait_or_went_share_a_line_and_wake_nobody(office):
    asked = [office.send(f"ann@firm{number}.example").id for number in range(3)]
    whom = ", ".join(f"{request} to ann@firm{number}.example" for number, request in enumerate(asked))
    assert f"or less: {whom}\n" in office.lab.cli("brief").stdout
    for request in asked:
        commands.approve(office.venture, request)
    rest = whom.partition(", ")[2]  # the first also tells of the grant that it leaves
    assert f"Approved and done, mail.send: {rest}\n" in office.lab.cli("brief").stdout
    assert not office.was_woken()


def test_instructions_that_come_before_the_payment_are_whole_and_a_cut_is_named(office):
    office.send_approved()
    office.hear_from(ANN, f"{new_words()} {new_words()} Send it as CSV.", subject="Our order")
    office.hear_from("bob@other.example", f"{new_words()} {new_words()} Send it as PDF.")
    known, stranger = office.news().split("Mail 2 ")
    assert "from someone you wrote to" in known and "as CSV." in known and "Only its start" not in known
    assert "Only its start is here" in stranger


def test_the_brief_names_every_cause_of_a_wake_and_the_pace_of_each_runway(make_lab):
    lab = make_lab('money.daily_limit = 10\n[agents.operator]\nmodel = "main"\nschedule = "every 24h"')
    lab.wake()
    lab.tick()
    lab.clock.sleep(86400)
    news.post(lab.venture, "operator", "Order 1 is paid.", wake="a payment")
    lab.tick()
    first, second = (seen.brief for seen in lab.model.seen)
    assert "Woken by: a payment, your schedule." in second
    assert "9 days of runway at the daily limit;" in first
    assert "9 days of runway at the daily limit (over 2 years at this week's pace);" in second


def test_an_approved_delivery_wakes_nobody(make_office):
    office = make_office('[policy]\n"mail.send" = "ask"')
    office.send_approved(order=office.paid(ANN).id)
    assert "Order 1 is delivered" in office.news() and not office.was_woken()
