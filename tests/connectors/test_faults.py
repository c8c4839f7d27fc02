"""Every hosted connector meets the same faults. No effect happens twice, none is misreported, and no key is stored."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count
from unittest.mock import patch

import pytest

from solvent.connectors.cloudflare import host as deploying
from solvent.connectors.doppler.vault import RETRY_WAITS_S
from solvent.gate import features, gate, recovery, requests
from solvent.gate.action import Caller
from solvent.owner import commands, verify
from solvent.rehearsal.services import mail
from solvent.rehearsal.services.cloudflare import ACCOUNT, CloudflareService, Worker
from solvent.rehearsal.services.doppler import DopplerService
from solvent.rehearsal.services.github import GithubService
from solvent.rehearsal.services.search import SearchService
from solvent.rehearsal.services.server import Fault, Response
from solvent.rehearsal.services.stripe import StripeService
from tests.connectors.mail.office import PITCH, SELLER
from tests.connectors.steps import approved, write
from tests.lab import Lab
from tests.stored import holding

SCRIPT = f"/client/v4/accounts/{ACCOUNT}/workers/scripts/shop"


class PowerCut(BaseException):
    pass


@dataclass
class Case:
    lab: Lab
    service: object
    key: str
    action: str
    args: dict
    effect: str
    """The request that has it."""
    effects: Callable[[], int]
    crowd: Callable[[], object] = lambda: None
    """Pushes the effect off the first page of the service's list."""
    can_look_up: bool = True
    request: int = field(init=False)

    def spoil(self, answer, *, after_effect):
        """An error repeats the key, as some services' do."""
        if isinstance(self.service, mail.MailService):
            said = {429: f"451 Slow down {self.key}", 503: f"421 Down {self.key}", 200: ""}.get(answer, answer)
            self.service.faults.append(mail.Fault(self.effect, said, after_effect))
        else:
            body = b"" if answer == 200 else f'{{"error": {{"message": "{self.key}"}}}}'.encode()
            spoiled = answer if answer == "hang up" else Response(answer, body)
            self.service.faults.append(Fault(spoiled, after_effect, self.effect))

    def approve(self):
        asked = self.lab.act(self.action, **self.args)
        assert asked.state == "waiting", asked.text
        self.request = asked.id
        commands.approve(self.lab.venture, asked.id, requests.get(self.lab.venture, asked.id).amount)

    def settled(self):
        """The request's state once a new process has had two days, in which Stripe forgets idempotency keys."""
        venture = self.lab.open()
        for _ in range(2):
            self.lab.clock.advance(timedelta(days=1))
            recovery.carry_out_approved(venture)
            recovery.look_up_unknown(venture)
        assert not holding(self.lab, self.key)
        assert not verify.faults(venture) and not venture.store.all("SELECT * FROM holds")
        return requests.get(venture, self.request).state


def connect(lab, service, settings, secrets):
    lab.stack.enter_context(service)
    with lab.venture.folder.env.open("a") as file:
        file.writelines(f"{name}={value}\n" for name, value in secrets.items())
    lab.edit(f'{settings}\n{SELLER}[policy]\n"pay.link" = "ask"\n"site.remove" = "ask"\n')
    write(lab, "work", {"index.html": "<h1>Chaser</h1>"})
    return next(iter(secrets.values()))


def deploy(lab):
    service = CloudflareService()
    key = connect(lab, service, service.settings(), service.secrets)

    def crowd():
        service.workers = {**{f"other{n}": Worker() for n in range(120)}, **service.workers}

    def effects():
        assert service.deployments <= 1
        return sum(worker.served for worker in service.workers.values())

    return Case(lab, service, key, "site.deploy", {"name": "shop", "path": "work"}, f"PUT {SCRIPT}", effects, crowd)


def remove(lab):
    up = deploy(lab)
    approved(lab, up.action, **up.args)
    args, effect = {"name": "shop"}, f"DELETE {SCRIPT}"
    return Case(lab, up.service, up.key, "site.remove", args, effect, lambda: 1 - up.effects(), up.crowd)


def push(lab):
    service = GithubService(lab.root.with_name(f"{lab.root.name}-remote"))
    key = connect(lab, service, service.settings(), service.secrets)

    def effects():
        return sum(int(service.git(name, "rev-list", "--all", "--count")) for name in service.repositories)

    effect = "POST /rehearsal/tool.git/git-receive-pack"
    return Case(lab, service, key, "repo.push", {"name": "tool", "path": "work"}, effect, effects)


def link(lab):
    service = StripeService(lab.clock)
    key = connect(lab, service, f'[stripe]\nbase_url = "{service.url}"', {"STRIPE_KEY": service.key})

    def crowd():
        for n in range(120):
            service.add("payment_link", url=f"https://buy.stripe.example/{n}", active=True, metadata={})

    def effects():
        return sum(bool(made["metadata"]) for made in service.all("payment_link"))

    return Case(lab, service, key, "pay.link", {"name": "Audit", "amount": 9}, "POST /v1/payment_links", effects, crowd)


def refund(lab):
    up = link(lab)
    stripe = up.service
    stripe.pay(approved(lab, up.action, **up.args).receipt.data["url"], "ann@firm.example")
    lab.cli("books", "sync")
    args = {"order": 1, "amount": 2, "reason": "It was late."}
    return Case(lab, stripe, up.key, "pay.refund", args, "POST /v1/refunds", lambda: len(stripe.all("refund")))


def send(lab):
    service = mail.MailService(lab.clock)
    settings = f'[mail]\naddress = "{service.address}"\nsmtp = "{service.smtp_url}"\npassword = "MAIL_PASSWORD"'
    key = connect(lab, service, settings, {"MAIL_PASSWORD": "mail-password-0123456789"})
    args = {"to": "ann@firm.example", "subject": "Broken links", "body": PITCH}
    return Case(lab, service, key, "mail.send", args, ".", lambda: len(service.sent), can_look_up=False)


@pytest.fixture(autouse=True)
def no_waiting_for_the_edge(monkeypatch):
    monkeypatch.setattr(deploying, "LIVE_WAITS_S", ())


@pytest.fixture(params=[deploy, remove, push, link, refund, send])
def case(request, lab):
    return request.param(lab)


@pytest.mark.parametrize("answer", ["hang up", 200], ids=["no answer", "an empty reply"])
def test_an_effect_whose_answer_was_lost_is_found_and_not_repeated(case, answer):
    case.spoil(answer, after_effect=True)
    case.approve()
    assert not case.service.faults
    assert (case.settled(), case.effects()) == ("done" if case.can_look_up else "unknown", 1)


@pytest.mark.parametrize("make", [deploy, remove, push, link, refund])
def test_a_server_error_after_the_effect_is_not_taken_for_a_failure(make, lab):
    case = make(lab)
    case.spoil(503, after_effect=True)
    case.approve()
    assert (case.settled(), case.effects()) == ("done", 1)


def test_a_rate_limit_only_delays_an_approved_action(case):
    case.spoil(429, after_effect=False)
    case.approve()
    assert case.effects() == 0
    assert (case.settled(), case.effects()) == ("done", 1)


@pytest.mark.parametrize("answer", [503, 200], ids=["5xx", "an empty reply"])
def test_an_effect_that_did_not_happen_is_never_reported_as_done(case, answer):
    case.spoil(answer, after_effect=False)
    case.approve()
    assert not case.service.faults
    state = case.settled()
    assert case.effects() == (state == "done")
    assert state != "unknown" or not case.can_look_up


def test_after_a_crash_before_the_receipt_the_effect_is_found_on_any_page(case):
    with patch("solvent.gate.settlement.done", side_effect=PowerCut), pytest.raises(PowerCut):
        case.approve()
    case.crowd()
    assert (case.settled(), case.effects()) == ("done" if case.can_look_up else "unknown", 1)


def test_after_a_crash_before_the_effect_nothing_is_done_blindly(case):
    action = type(features.actions(case.lab.venture)[case.action])
    with patch.object(action, "run", side_effect=PowerCut), pytest.raises(PowerCut):
        case.approve()
    assert (case.settled(), case.effects()) == ("failed" if case.can_look_up else "unknown", 0)


@pytest.mark.parametrize("make", [deploy, push])
def test_a_fault_at_any_step_leaves_the_record_true(make, make_lab):
    for step in count():
        case = make(make_lab())
        answer, seen = case.service.answer, count()

        def spoiled(request, answer=answer, seen=seen, step=step):
            usual = answer(request)
            return Response(200) if next(seen) == step else usual

        case.service.answer = spoiled
        case.approve()
        if next(seen) <= step:
            break
        assert (case.settled(), case.effects()) in (("done", 1), ("failed", 0)), step
    assert step > 5


@pytest.mark.parametrize("through", ["brave", "tavily", "firecrawl", "searxng", "doppler"])
def test_a_failed_read_is_never_taken_for_an_empty_result(lab, through):
    search = SearchService(lambda query: [("A shop", "https://shop.test/", "It sells.")])
    service, settings, secrets = search, search.settings(through), search.secrets
    if through == "doppler":
        service = DopplerService(lab.stack.enter_context(search).secrets)
        settings, secrets = search.settings() + service.settings(), service.secrets
    key = connect(lab, service, settings, secrets)
    caller, venture = Caller("operator"), lab.launch().open()
    for answer in (
        "hang up",
        Response(429, key.encode()),
        Response(503, b"." * 280 + key.encode()),
        Response(200),
        Response.json({}),
    ):
        service.faults += [Fault(answer)] * (1 + len(RETRY_WAITS_S) if through == "doppler" else 1)
        assert gate.propose(venture, caller, "web.search", {"query": "shops"}).state == "failed"
    assert "A shop" in gate.propose(venture, caller, "web.search", {"query": "shops"}).text
    assert not holding(lab, key[:15]) and not lab.venture.store.all("SELECT * FROM holds")
