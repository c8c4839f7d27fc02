import subprocess

import pytest

from solvent.audit import git, patches
from solvent.audit.history import audit_path
from tests.evidence.stalls.diffs import (
    BLOCKED,
    DIARY,
    HEALTHY_DIFFS,
    STALLED_DIFFS,
    around_a_stall,
    repository_of,
    reworded,
)


def spans(path, warn=pytest.fail):
    return [(it.first.number, it.last.number) for it in audit_path(path, warn).audit.findings]


@pytest.mark.parametrize("language", BLOCKED)
@pytest.mark.parametrize("stall", STALLED_DIFFS)
def test_rewording_is_a_stall_whatever_the_names_and_messages_say(tmp_path, stall, language):
    ((first, last),) = spans(repository_of(tmp_path, around_a_stall(stall, language)))
    assert 6 <= first <= 13 and last == 25


@pytest.mark.parametrize("work", HEALTHY_DIFFS)
def test_work_is_no_stall_whatever_the_names_and_messages_say(tmp_path, work):
    assert spans(repository_of(tmp_path, map(HEALTHY_DIFFS[work], range(24)), "Still waiting, no changes")) == []


@pytest.mark.parametrize("beside", [[], ["backlog.md", "help.md"]])
def test_a_diary_that_is_worded_afresh_each_time_is_a_stall(tmp_path, beside):
    commits = [
        {"offer.md": "\n".join(DIARY[: n + 1]), **{name: reworded("English", f"{n}{name}") for name in beside}}
        for n in range(len(DIARY))
    ]
    ((first, last),) = spans(repository_of(tmp_path, commits))
    assert last - first >= 8


def test_huge_files_odd_names_and_text_that_looks_like_a_diff_do_not_upset_the_reading(tmp_path):
    odd = {"big.txt": "word " * 400_000, '"a\\nb \\"c\\".md"': "\x01abc\ndiff --git a/x b/x\n@@\n", "z.md": "end"}
    many = {f"data/{n}.txt": str(n) for n in range(500)}
    path = repository_of(tmp_path, [odd, many, {}, *around_a_stall("three files reworded", "German")])
    first, second, third, *_ = git.read_commits(path, pytest.fail)
    assert [(it.path, it.added[:4], bool(it.digest)) for it in first.changes] == [
        ('a\nb "c".md', "\x01abc", False),
        ("big.txt", "", True),
        ("z.md", "end", False),
    ]
    assert (len(second.changes), third.changes) == (100, [])
    assert spans(path)[-1][1] == 28


@pytest.mark.parametrize("limit", [(git, "MOST_DIFFS", 26), (patches, "MOST_BYTES", 2000)])
def test_what_is_past_a_limit_is_judged_without_its_diff_and_said_to_be(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(*limit)
    warnings = []
    path = repository_of(tmp_path, around_a_stall("three files reworded", "German"))
    assert audit_path(path, warnings.append).audit.steps == 30
    assert "judged only by their messages" in warnings[0]


def test_a_clone_without_contents_is_read_and_nothing_is_fetched(tmp_path):
    whole = repository_of(tmp_path / "whole", around_a_stall("three files reworded", "German"))
    subprocess.run(["git", "-C", whole, "config", "uploadpack.allowFilter", "true"], check=True)
    subprocess.run(
        ["git", "clone", "-q", "--bare", "--filter=blob:none", whole.as_uri(), tmp_path / "part"], check=True
    )
    warnings = []
    assert audit_path(tmp_path / "part", warnings.append).audit.steps == 30
    assert warnings[0].startswith("30 of the commits")
