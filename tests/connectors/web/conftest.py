import json

import pytest

from tests.sandbox.conftest import Site


class Web:
    """A venture whose owner has listed the test's own two sites, and nothing else."""

    def __init__(self, make_lab, settings="", **options):
        self.lab = make_lab(**options)
        self.site, self.other = (self.lab.stack.enter_context(Site()) for _ in range(2))
        self.host = self.site.url.removeprefix("http://")
        self.lab.edit(f"[web]\nallow_private = {json.dumps([self.site.url, self.other.url])}\n{settings}")

    def shift(self, *replies):
        """What each tool call gave."""
        shift = self.lab.wake(*replies)
        assert shift.outcome == "finished", shift.reason
        log, number = self.lab.venture.log, self.lab.venture.store.value("SELECT MAX(id) FROM shifts")
        return [log.body(event.body) for event in log.events(shift=number, kinds=["tool.finished"])]

    def grant(self, **terms):
        asked = self.lab.act("request.host", host=self.host, purpose="Post the launch.", **terms)
        self.lab.cli("approve", asked.id)

    def writes(self):
        return [request for request in self.site.requests if request.method != "GET"]


@pytest.fixture
def web(make_lab):
    return Web(make_lab)
