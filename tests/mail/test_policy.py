import pytest

from solvent.shift import abilities
from tests.mail.office import ANN


def listed(lab, name):
    return next(row for row in lab.json("actions") if row["action"] == name)


@pytest.mark.parametrize("written", ["mail.send", "mail.*", "*"])
@pytest.mark.parametrize(
    ("rule", "state", "announced"),
    [("ask", "waiting", 0), ("never", "refused", 0), ("announce", "done", 2), ("allow", "done", 0)],
)
def test_a_written_rule_binds_strangers_and_customers_alike(office, written, rule, state, announced):
    office.lab.edit(f'[policy]\n"{written}" = "{rule}"')
    order = office.paid(ANN)
    assert [office.send(order=order.id).state, office.send("bob@other.example").state] == [state, state]
    assert sum("did mail.send" in alert for alert in office.lab.alerts()) == announced
    row = listed(office.lab, "mail.send")
    assert row["policy"] == rule and not any("announced" in text for text in row["exceptions"])


def test_a_default_that_depends_on_the_call_is_shown_as_such(office):
    lab = office.lab
    assert "paying customers" in listed(lab, "mail.send")["exceptions"][0] and "ask*" in lab.cli("actions").stdout
    assert "decides some (see help): mail.send" in lab.cli("brief").stdout
    assert "paying customers" in abilities.describe(lab.venture, "operator", "mail.send")
    lab.edit('[policy]\n"mail.send" = "ask"')
    assert "paying customers" not in lab.cli("actions").stdout and "decides some" not in lab.cli("brief").stdout
    assert abilities.describe(lab.venture, "operator", "mail.send").endswith("The owner decides.")
    lab.cli("grant", "mail.send", "--per-day", 1, "--until", "3d")
    assert "grant 1" in listed(lab, "mail.send")["exceptions"][0]


def test_of_two_patterns_as_long_the_stricter_binds(office):
    office.lab.edit('[policy]\n"mail.*" = "allow"\n"*.send" = "never"')
    assert office.send().state == "refused"
