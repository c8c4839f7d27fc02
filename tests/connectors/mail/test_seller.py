"""An example left in `[seller]` counts as not set."""

import re
from pathlib import Path

import pytest

from solvent.owner import commands
from solvent.runtime.wiring import parse_settings
from tests.connectors.mail.office import SELLER

ROOT = Path(__file__).parents[3]
OWN = {"name": "Name & Address Labels Ltd", "address": "12 High Street, Leeds", "email": "hello@labels.co.uk"}


def missing(**seller):
    written = "".join(f'{key} = "{value}"\n' for key, value in (OWN | seller).items())
    return " ".join(
        parse_settings(f"[stripe]\n[seller]\n{written}", Path("solvent.toml")).seller.missing(for_real=True)
    )


def test_every_example_in_the_templates_and_docs_is_not_set_in_any_field():
    files = [*ROOT.glob("src/**/solvent.toml"), *ROOT.glob("docs/*.md"), ROOT / "README.md"]
    tables = [t for file in files for t in re.findall(r"\[seller\].*\n((?:(?:# )?\w+ = .*\n)+)", file.read_text())]
    shown = {value for table in tables for value in re.findall(r'"(.*)"', table)}
    assert "Your trading name" in shown and missing() == ""
    for value in {*shown, "hello@shop.example", "me@example.com", "<your name here>", "Your Company Ltd", "N/A"}:
        for written in (value, value.upper(), f"  {value.replace(' ', '  ')} ", value.replace(" ", "")):
            assert all(f"seller.{key}" in missing(**{key: written}) for key in OWN), written


@pytest.mark.parametrize("name", ["My Little Bakery", "Example Press Ltd", "山田商店", "The Company Store"])
def test_a_real_name_is_set(name):
    assert missing(name=name) == ""


def test_the_templates_name_fails_doctor_and_holds_mail_back(make_office):
    office = make_office('[seller]\nname = "your  Trading name"')
    waiting = office.send()
    commands.approve(office.venture, waiting.id)
    assert "seller.name" in waiting.text and office.post.sent == []
    assert "seller.name is not set" in office.lab.cli("doctor").stdout
    office.lab.edit(SELLER)
    assert office.send_approved("bob@other.example") and "rading name" not in office.post.sent[-1].text


def test_an_address_kept_for_examples_holds_back_mail_from_a_real_mailbox(office):
    office.lab.edit('[mail]\naddress = "hello@labels.co.uk"')
    assert "seller.email is not set" in office.send().text
