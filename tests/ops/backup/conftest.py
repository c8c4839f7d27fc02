import pytest

from solvent.ops.backup import passphrase
from solvent.rehearsal.services.mail import MailService
from solvent.rehearsal.services.stripe import StripeService
from tests.connectors.mail.office import SELLER, Office
from tests.ops.backup.archives import PASSPHRASE


@pytest.fixture(autouse=True)
def quick_passphrase(monkeypatch):
    monkeypatch.setenv("SOLVENT_PASSPHRASE", PASSPHRASE)
    monkeypatch.setattr(passphrase, "WORK", 10)


@pytest.fixture
def office(make_lab):
    """A launched venture with a mailbox and a Stripe account."""
    lab = make_lab(f'{SELLER}[agents.operator]\nschedule = "events"')
    post, stripe = (lab.stack.enter_context(service(lab.clock)) for service in (MailService, StripeService))
    with lab.venture.folder.env.open("a") as env:
        env.write(f"\nSTRIPE_KEY={stripe.key}\n")
    lab.edit(f'[mail]\naddress = "{post.address}"\nsmtp = "{post.smtp_url}"\nimap = "{post.imap_url}"')
    lab.edit(f'[stripe]\nbase_url = "{stripe.url}"')
    office = Office(lab.launch(), post)
    office.stripe = stripe
    return office


@pytest.fixture
def key(lab, tmp_path):
    """Schedules the venture's backups, and gives the file of the private key."""
    public = lab.json("backup", "--new-key", tmp_path / "owner.key")["public_key"]
    lab.edit(f'[backup]\nkeys = ["{public}"]')
    lab.launch()
    return tmp_path / "owner.key"
