import re
import sys
import tomllib
from pathlib import Path

import pytest

from solvent.connectors.plugins import feature as plugins
from solvent.gate import features

GUIDE = (Path(__file__).parents[3] / "docs/contributing/plugins.md").read_text()
EXAMPLE = re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1]
POINTS = tomllib.loads(re.search(r"```toml\n(\[project.*?)```", GUIDE, re.DOTALL)[1])["project"]["entry-points"]


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(code):
        info = tmp_path / "packages/solvent_bell-1.0.dist-info"
        info.mkdir(parents=True)
        (info.parent / "solvent_bell.py").write_text(code)
        (info / "METADATA").write_text("Name: solvent-bell\nVersion: 1.0\n")
        ((group, points),) = POINTS.items()
        (info / "entry_points.txt").write_text(f"[{group}]\n" + "\n".join(map(" = ".join, points.items())))
        monkeypatch.syspath_prepend(info.parent)
        plugins.installed.cache_clear()

    yield install
    plugins.installed.cache_clear()
    sys.modules.pop("solvent_bell", None)


def test_the_guides_example_is_an_action_that_asks_and_is_screened(install, lab):
    install(EXAMPLE)
    assert len([row for row in EXAMPLE.splitlines() if row.strip()]) <= 10
    assert "GitHub token" in lab.act("bell.ring", note="ghp_" + "a1" * 18).text
    asked = lab.act("bell.ring", note="First sale")
    assert asked.state == "waiting" and not (lab.root / "bell.txt").exists()
    lab.cli("approve", asked.id)
    assert (lab.root / "bell.txt").read_text() == "First sale"


@pytest.mark.parametrize(
    "code", ["import no_such_package", "class Ring: ...", EXAMPLE.replace("bell.ring", "web.fetch")]
)
def test_a_broken_plugin_is_reported_and_replaces_nothing(install, lab, code):
    install(code)
    assert type(features.actions(lab.venture)["web.fetch"]).__name__ == "Fetch"
    assert [check.result for check in plugins._checks(lab.venture, False)] == ["fail"]
    assert lab.wake().outcome == "finished"
