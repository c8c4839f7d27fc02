import pytest

from solvent.rehearsal.services.mail import MailService
from tests.connectors.mail.office import SELLER, Office


@pytest.fixture
def make_office(make_lab):
    def make(settings="", **options):
        lab = make_lab(SELLER, **options)
        post = lab.stack.enter_context(MailService(lab.clock))
        lab.edit(f'[mail]\naddress = "{post.address}"\nsmtp = "{post.smtp_url}"\nimap = "{post.imap_url}"')
        lab.edit(settings)
        return Office(lab.launch(), post)

    return make


@pytest.fixture
def office(make_office):
    return make_office()


@pytest.fixture
def free_office(make_office):
    return make_office('[policy]\n"mail.send" = "allow"')
