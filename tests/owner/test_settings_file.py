from decimal import Decimal

import pytest

from solvent.core.errors import SolventError
from solvent.owner import settings_file

WRITTEN = """# Mine
[money]
budget = 5  # to start
ceiling   = 50  # and no more

[seller]
name = "A. Trader"

# The model is local.
[models.main]
name = "scripted"
price = { input = 3, output = 15 }
"""


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_an_edit_keeps_comments_layout_and_mode_and_is_logged(lab, start, line_end):
    venture, path = lab.launch().venture, lab.venture.folder.settings
    path.write_bytes((start + WRITTEN.replace("\n", line_end)).encode())
    path.chmod(0o640)
    changes = {"money.ceiling": Decimal("80.5"), "seller": None, ("policy", "web.fetch"): "ask", "absent.key": None}
    assert settings_file.change(venture, changes)
    expected = WRITTEN.replace("= 50", "= 80.5").replace('[seller]\nname = "A. Trader"\n\n', "")
    assert path.read_bytes().decode() == f'{expected}\n[policy]\n"web.fetch" = "ask"\n'.replace("\n", line_end)
    assert path.stat().st_mode & 0o777 == 0o640
    assert venture.settings.money.ceiling == Decimal("80.5")
    assert venture.log.body(lab.events("owner.intervened")[-1].body) == path.read_text()
    assert not settings_file.change(venture, changes)


def test_tables_come_and_go_before_launch_however_they_are_written(lab):
    venture = lab.venture
    settings_file.change(venture, {"money.daily_limit": 3, "agents.a.role": 'Says "hi"\n[x]', "agents.b": {}})
    assert (venture.settings.money.daily_limit, venture.settings.agents["a"].role) == (3, 'Says "hi"\n[x]')
    settings_file.change(venture, {"agents.b": None, "money.daily_limit": None, "seller": {"name": "B"}})
    assert list(venture.settings.agents) == ["a"]
    assert (venture.settings.money.daily_limit, venture.settings.seller.name) == (None, "B")


@pytest.mark.parametrize("bad", [{"money.celing": 5}, {"money.ceiling": -1}, {"venture.name": "x" * 70_000}])
def test_a_bad_edit_changes_nothing(lab, bad):
    before = lab.venture.folder.settings.read_bytes()
    with pytest.raises(SolventError, match="Nothing was changed"):
        settings_file.change(lab.venture, {"money.daily_limit": 1, **bad})
    assert lab.venture.folder.settings.read_bytes() == before
