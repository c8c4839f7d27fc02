"""Anyone can send mail, and it is read in the process that also hears the owner."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvent.connectors.mail import codes, mail_folder, parser
from solvent.core.errors import SolventError
from solvent.screening import leaks
from tests.connectors.mail.office import ANN
from tests.connectors.mail.test_sending import PACKERS

FROM = f"From: {ANN}\n".encode()
MIXED = b"Content-Type: multipart/mixed; boundary=%b\n\n"
BROKEN = {
    "a name in two forms": b"Content-Type: text/plain; name*=a; name*0=b\n\n",
    "a null in a character set": b"Content-Type: text/plain; name*=a\0b''c\n\n",
    "a broken enclosure": b"Content-Type: message/rfc822\n\nContent-Type: multipart/mixed\n\n\xff",
    "enclosures without end": b"Content-Type: message/rfc822\n\n" * 300,
    "parts without end": MIXED % b"a" + b"--a\n\n" * 1_000_000,
    "lines without end": b"\n" * 20_000_000,
    "parameters without end": b'Content-Type: text/plain; a="' + b";" * 1_000_000 + b"\n\n",
    "a link without end": b"Content-Type: text/html\n\n<a " + b'href="http" ' * 80_000,
    "a slow codec": b"Content-Type: text/plain; charset=punycode\n\n" + b"a" * 500_000 + b"-" + b"b" * 500_000,
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_or_endless_mail_is_read_as_far_as_it_can_be(name):
    assert parser.parse(FROM + BROKEN[name]).sender == ANN


def test_a_broken_mail_holds_up_neither_its_own_opt_out_nor_sending(free_office):
    free_office.post.deliver(FROM + BROKEN["a name in two forms"] + b"Unsubscribe")
    assert free_office.send("bob@acme.example").state == "done"
    assert "opted out" in free_office.send(ANN).text


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [("iso-8859-1", "cp1252", "9 € \u2013 café"), ("gb2312", "gbk", "朱镕基"), ("ks_c_5601-1987", "cp949", "똠방각하")],
)
def test_text_is_read_as_mail_programs_really_label_it(label, codec, text):
    assert parser.parse(f"Content-Type: text/plain; charset={label}\n\n".encode() + text.encode(codec)).text == text


def joined(*pieces, most):
    return st.lists(st.sampled_from(pieces) | st.binary(max_size=2), max_size=most).map(b"".join)


VALUES = joined(
    *(b"; name", b"; filename", b"; charset", b"; boundary", b"*", b"*0", b"*1*", b"=", b"a", b"''", b"%ff", b'"'),
    *(b"utf-7", b"idna", b"hex", b"=?utf-7?q?+2AA-?=", b"=?utf-8?b?", b"?=", b"<a@b.c>", b"(", b"\n ", b"\xff"),
    most=10,
)
STARTS = (
    *(b"From: ", b"Subject: ", b"References: ", b"Content-Disposition: attachment", b"Content-Type: text/html"),
    *(b"Content-Type: multipart/mixed; boundary=a", b"Content-Type: message/rfc822", b"Content-Type: text/plain"),
    *(b"Content-Type: message/delivery-status", b"Content-Transfer-Encoding: base64", b"begin 644 a", b"\n--a", b""),
    b"Content-Transfer-Encoding: uue",
)
LINES = st.tuples(st.sampled_from(STARTS), st.just(b"") | VALUES).map(b"".join)


@given(st.lists(LINES, max_size=12).map(b"\n".join))
def test_whatever_its_headers_say_a_mail_becomes_text(data):
    letter = parser.parse(data)
    assert isinstance(codes.hide_in(letter).reply_to, str)
    assert "".join([mail_folder.as_text(letter), *(name for name, _ in letter.attachments)]).encode()


def test_a_damaged_archive_is_refused_or_passed_and_never_crashes(lab):
    @given(st.sampled_from(PACKERS), st.dictionaries(st.integers(0, 200), st.integers(0, 255), max_size=4))
    def check(pack, damage):
        data = bytes(damage.get(at, byte) for at, byte in enumerate(pack(b"A report. " * 20)))
        with suppress(SolventError):
            assert leaks.require_clean_file(lab.venture, "It", data, 10**6) <= 10**6 - len(data)

    check()
