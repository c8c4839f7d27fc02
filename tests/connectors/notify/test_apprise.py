from datetime import timedelta

from solvent.connectors.notify import feature as notify
from solvent.gate import alerts
from solvent.rehearsal.services.server import Fault, Response, Service
from solvent.runtime import chores
from tests.connectors import hooks


class Hook(Service):
    def handle(self, request):
        return Response()


def test_apprise_channels_each_keep_their_own_place_and_hear_of_the_others_failure(make_lab):
    with Hook() as good, Hook() as bad:
        urls = {"GOOD": good.url.replace("http", "json") + "/a", "BAD": bad.url.replace("http", "json") + "/b"}
        lab = make_lab('[alerts]\nurls = ["BAD", "GOOD"]', secrets=urls).launch()
        bad.faults += [Fault(Response(status)) for status in (429, 500, 404)]
        lab.act("request.help", question="Ping @everyone <@1>?")
        for _ in range(5):
            chores.run(lab.venture, hooks.chore(notify.FEATURE))
            lab.clock.advance(timedelta(minutes=10))
        card, trouble = (request.json()["message"] for request in good.requests)
        assert "Ping @\u200beveryone <\u200b@1>?" in card
        assert card.endswith("solvent approve 1")
        assert "not reaching BAD" in trouble
        assert [request.json()["message"] for request in bad.requests] == [card] * 4
        assert not alerts.notices(lab.venture)


def test_an_apprise_url_that_is_wrong_or_unset_is_named_and_not_quoted(make_lab):
    lab = make_lab('[alerts]\nurls = ["WRONG", "UNSET"]', secrets={"WRONG": "nonsense://hush-hush"})
    details = [check.detail for check in hooks.checks(notify.FEATURE, lab.venture, False)]
    assert details == ["WRONG is not an Apprise URL.", "The secret UNSET is not set."]
    assert hooks.missing(notify.FEATURE, lab.venture) == ["The secret UNSET is not set in .env."]
