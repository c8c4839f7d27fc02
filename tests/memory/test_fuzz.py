"""Whatever an installation or a skill holds, the answer is a result or a clear error."""

import json
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from solvent.core.errors import SolventError
from solvent.core.layout import Folder
from solvent.memory import skills
from solvent.ops.openclaw.importer import make_venture
from solvent.runtime.wiring import parse_settings

QUICK = settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
ODD = st.sampled_from(
    [None, True, -1, 0, 1.5, 10**30, "", "a\0b", "\ud800", "x" * 5000, "9" * 400, "../..", [], [[]], [1], {}, {"a": 1}]
)
FRONT_MATTER = [
    *("---\n", "description: ", "name: ", "\n", "  ", "\t", "a", "é", ": ", "- ", "? ", "#", "|", ">", "'", '"'),
    *("[", "]", "{", "}", "&a ", "*a", "!!x ", "<<", "\\U", "\\x", "ffffffff", "\\ud800", "%YAML ", "%", "\0", "..."),
]
CONFIG = {
    "agents": {
        "defaults": {"model": {"primary": "own/m"}, "heartbeat": {"every": "2h"}, "userTimezone": "UTC"},
        "list": [{"id": "main", "default": True, "workspace": "workspace"}],
    },
    "models": {
        "providers": {
            "own": {"api": "ollama", "baseUrl": "http://127.0.0.1:9", "models": [{"id": "m", "contextWindow": 90_000}]}
        }
    },
    "$include": [],
}
JOBS = [
    {"id": "1", "name": "a", "schedule": {"expr": "0 9 * * *", "tz": "UTC"}, "payload": {"message": "Go."}},
    {"id": "2", "name": "b", "schedule": {"everyMs": 60_000}, "payload": {"text": "Go."}, "enabled": True},
    {"id": "3", "schedule": {"everyMs": 60_000}, "payload": {"kind": "heartbeat"}},
]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@QUICK
@given(st.data())
def test_an_installation_with_odd_values_is_imported_or_refused_whole(tmp_path_factory, data):
    home, files = tmp_path_factory.mktemp("odd"), {"openclaw.json": CONFIG, "cron/jobs.json": {"jobs": JOBS}}
    files = json.loads(json.dumps(files))
    for holder, key in data.draw(st.lists(st.sampled_from(list(places(files))), min_size=1, max_size=2)):
        holder[key] = data.draw(ODD)
    for path, content in {**files, "workspace/MEMORY.md": "A fact."}.items():
        (home / "old" / path).parent.mkdir(parents=True, exist_ok=True)
        (home / "old" / path).write_text(json.dumps(content))
    with suppress(SolventError, OSError):  # The command words both.
        make_venture(home / "old", home / "new", None, "UTC")
        path = Folder(home / "new").settings
        assert parse_settings(path.read_text(), path).agents
        return
    assert not (home / "new").exists()


@settings(QUICK, max_examples=300)
@given(st.sampled_from(["", "description: ", 'description: "']), st.lists(st.sampled_from(FRONT_MATTER), max_size=10))
def test_any_front_matter_gives_a_description_or_a_problem(start, parts):
    skill = skills.parse("skills/a/SKILL.md", f"---\n{start}{''.join(parts)}\n---\n".encode())
    assert bool(skill.description) != bool(skill.problem)
    assert "\n" not in skills.listing([skill], 500)
