from datetime import timedelta

import pytest

from solvent.books import funds
from solvent.core.validation import Args
from solvent.gate import recovery
from solvent.gate.action import Action, Failed, Receipt
from solvent.owner import commands, verify


class Letter(Args):
    to: str


class Post(Action):
    """Costs up to 1.00 and usually 0.40. `trouble` is raised after the effect, unless it is `Failed`."""

    name, summary, args = "letter.post", "Post a letter.", Letter

    def __init__(self):
        self.posted, self.trouble, self.lacks, self.traceable = [], None, [], False

    def hold(self, call, room):
        return 1_000_000

    def scope(self, call):
        return call.args.to

    def missing(self, call):
        return self.lacks

    def run(self, call):
        assert funds.position(call.venture).held == 1_000_000
        if not isinstance(self.trouble, Failed):
            self.posted.append(call.key)
        if self.trouble:
            raise self.trouble
        return Receipt("Posted.", cost=400_000)

    def look_up(self, call):
        if self.traceable:
            return Receipt("Posted.", cost=400_000) if call.key in self.posted else "absent"
        return None


@pytest.fixture
def post(lab):
    lab.add(action := Post())
    yield action
    assert verify.faults(lab.venture) == [] and funds.position(lab.venture).held == 0


def allow(lab, policy="allow"):
    lab.edit(f'[policy]\n"letter.post" = "{policy}"')


@pytest.mark.parametrize(
    ("policy", "state", "alerts"),
    [("allow", "done", 0), ("announce", "done", 1), ("ask", "waiting", 1), ("never", "refused", 0)],
)
def test_each_policy(lab, post, policy, state, alerts):
    allow(lab, policy)
    assert lab.act("letter.post", to="a").state == state
    assert (len(post.posted), len(lab.alerts())) == (state == "done", alerts)
    assert funds.position(lab.venture).spent == 400_000 * len(post.posted)


def test_a_rule_for_every_action_leaves_thinking_alone(lab):
    lab.edit('[policy]\n"*" = "ask"')
    assert lab.wake().outcome == "finished"


def test_never_outranks_an_earlier_approval(lab, post):
    request = lab.act("letter.post", to="a").id
    allow(lab, "never")
    assert commands.approve(lab.venture, request).state == "refused" and not post.posted


def test_a_grant_is_counted_narrowed_and_ends(lab, post):
    grant = commands.grant(lab.launch().venture, "letter.post", 2, "wednesday", scope="a")
    assert [lab.act("letter.post", to=to).state for to in "abaa"] == ["done", "waiting", "done", "waiting"]
    lab.clock.advance(timedelta(days=2))
    assert lab.act("letter.post", to="a").state == "done"
    lab.cli("revoke", grant)
    assert lab.act("letter.post", to="a").state == "waiting"
    commands.grant(lab.venture, "letter.post", 2, "1h")
    lab.clock.advance(timedelta(hours=1))
    assert lab.act("letter.post", to="c").state == "waiting"


def test_an_approved_action_runs_once_its_prerequisite_is_met(lab, post):
    post.lacks = ["A stamp."]
    request = lab.act("letter.post", to="a").id
    assert "A stamp." in lab.alerts()[0] and commands.approve(lab.venture, request).state == "waiting"
    post.lacks = []
    recovery.carry_out_approved(lab.venture)
    recovery.carry_out_approved(lab.venture)
    assert len(post.posted) == 1


def test_a_temporary_failure_of_an_approved_action_is_tried_again(lab, post):
    post.trouble = Failed("Busy.", temporary=True)
    assert commands.approve(lab.venture, lab.act("letter.post", to="a").id).state == "waiting"
    post.trouble = None
    recovery.carry_out_approved(lab.venture)
    assert len(post.posted) == 1 and funds.position(lab.venture).spent == 400_000


def test_an_unknown_outcome_is_charged_its_hold_and_repeating_it_asks(lab, post):
    allow(lab)
    post.trouble = TimeoutError()
    outcome = lab.act("letter.post", to="a")
    assert outcome.state == "unknown" and funds.position(lab.venture).spent == 1_000_000
    assert lab.act("letter.post", to="a").state == "waiting" and len(post.posted) == 1
    recovery.resolve_by_owner(lab.venture, outcome.id, happened=False)
    assert funds.position(lab.venture).spent == 0 and lab.json("status")["notices"] == []


def test_a_crash_between_intent_and_receipt_is_looked_up_and_not_repeated(lab, post):
    request = lab.act("letter.post", to="a").id
    post.trouble = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        commands.approve(lab.venture, request)
    post.trouble = None
    recovery.carry_out_approved(lab.venture)
    assert funds.position(lab.venture).spent == 1_000_000
    post.traceable = True
    lab.clock.advance(recovery.SETTLING_TIME)
    recovery.look_up_unknown(lab.venture)
    assert len(post.posted) == 1 and funds.position(lab.venture).spent == 400_000


def test_what_cannot_be_held_is_refused(lab, post):
    lab.edit('[money]\ndaily_limit = 1.5\n[policy]\n"letter.post" = "allow"')
    assert [lab.act("letter.post", to=to).state for to in "abc"] == ["done", "done", "refused"]


def test_an_agent_has_only_its_permitted_actions(lab, post):
    lab.edit('[agents.operator]\nactions = ["request.*"]')
    assert "no action 'letter.post'" in lab.act("letter.post", to="a").text
