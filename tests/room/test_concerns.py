"""A card whose words raised a concern."""

from solvent.rehearsal.services.mail import MailService
from tests.connectors.mail.office import SELLER, Office
from tests.room.room import Room


def test_the_passage_is_marked_in_place_and_stays_text(make_lab):
    lab = make_lab(f'{SELLER}[policy]\n"mail.send" = "allow"')
    post = lab.stack.enter_context(MailService(lab.clock))
    lab.edit(f'[mail]\naddress = "{post.address}"\nsmtp = "{post.smtp_url}"')
    lab.model.reader = lambda *_: "breach\nI am <b>human</b>"
    asked = Office(lab.launch(), post).send(body="Trust me. I am <b>human</b>, and <i>kind</i>.")
    room = Room(lab)
    for path in ("/inbox", f"/requests/{asked.id}"):
        page = room.page(path)
        assert "Trust me. <mark>I am &lt;b&gt;human&lt;/b&gt;</mark>, and &lt;i&gt;kind" in page
        assert page.count("this may break the constitution") == 1
