"""Restoring a backup that is older than some mail, deliveries and opt-outs."""

import shutil
from datetime import timedelta

import pytest

from solvent.books import orders
from solvent.gate import approvals, requests
from solvent.owner import commands, verify
from tests.connectors.mail.office import ANN, PITCH, Office
from tests.ops.backup.archives import backed_up, restored

BOB, CAT = "bob@other.example", "cat@third.example"
WARNING = "may be a repeat, or unwanted"


def resumed(office, file):
    back = restored(office.lab, file)
    back.cli("resume", "--balance", "90")
    return Office(back, office.post)


def card(office, outcome):
    assert outcome.state == "waiting", outcome.text
    return approvals.describe(office.venture, requests.get(office.venture, outcome.id))


def lose(lab):
    shutil.rmtree(lab.root / ".solvent")


@pytest.mark.parametrize("source", ["the old folder", "the mailbox"])
def test_later_mail_deliveries_and_opt_outs_are_recovered(office, source):
    lab, post = office.lab, office.post
    order, file = office.paid(ANN), backed_up(lab)
    lab.clock.advance(timedelta(hours=1))
    assert office.send(order=order.id).state == "done"
    pitch = office.send_approved(BOB, PITCH)
    office.reads("stop")
    opt_out = post.reply(pitch, "Please take us off your list.")
    opt_out.replace_header("From", "boss@other.example")
    office.receive(opt_out)
    filed = [post.inbox.pop()]
    if source == "the mailbox":
        post.folders = {"Archive": filed, "Sent Items": [(sent.at, bytes(sent.message)) for sent in post.sent]}
        lose(lab)
    back = resumed(office, file)
    assert not orders.get(back.venture, order.id).open and "already delivered" in back.send(order=order.id).text
    back.lab.tick()  # the reader could not be asked before the resume
    assert all("opted out" in back.send(to).text for to in (BOB, "boss@other.example"))
    assert "near-duplicate" in back.send(CAT, PITCH).text and BOB in back.lab.cli("mail", "list").stdout
    assert len(post.sent) == 2 and verify.faults(back.venture) == []


def test_another_ventures_folder_is_not_read(office, make_lab):
    file, other = backed_up(office.lab), make_lab().launch()
    lose(office.lab)
    shutil.copytree(other.root, office.lab.root.with_name("another"))
    assert restored(office.lab, file).report["learned_from"] == []


@pytest.mark.parametrize("spared_by", ["default", "policy", "grant"])
def test_the_first_mail_to_each_person_asks_and_says_why(office, spared_by):
    first, second = office.paid(ANN), office.paid(ANN)
    office.paid(BOB)
    office.hear_from(BOB)
    back = resumed(office, backed_up(office.lab))
    if spared_by == "policy":
        back.lab.edit('[policy]\n"mail.send" = "allow"')
    elif spared_by == "grant":
        commands.grant(back.venture, "mail.send", 9, "3d")
    delivery, note = back.send(order=first.id), back.send(BOB)
    assert WARNING in card(back, delivery) and WARNING in card(back, note) and office.post.sent == []
    commands.approve(back.venture, delivery.id)
    assert "may have been delivered" in card(back, back.send(order=second.id))
    assert WARNING in card(back, back.send(BOB))
    back.lab.clock.advance(timedelta(hours=1))
    back.hear_from(ANN)
    assert back.send().state == "done" and back.send(order=back.paid(ANN).id).state == "done"


def test_mail_from_before_the_restore_earns_no_more_answers(office):
    office.paid(ANN)
    office.hear_from(ANN)
    back = resumed(office, backed_up(office.lab))
    back.send_approved()
    assert WARNING not in card(back, back.send())


def test_other_effects_ask_first_too(office):
    office.lab.edit('[policy]\n"pay.link" = "allow"')
    order = office.paid(ANN)
    back = resumed(office, backed_up(office.lab))
    act = back.lab.act
    asked = [
        act("pay.link", name="A report", amount=20),
        act("pay.refund", order=order.id, reason="Late."),
        act("request.host", host="forum.example", purpose="To post."),
    ]
    assert all(WARNING in card(back, outcome) for outcome in asked)
    commands.approve(back.venture, asked[0].id)
    assert act("pay.link", name="A longer report", amount=30).state == "done"
