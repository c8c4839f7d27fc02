"""Guesses what a file is from its name. Only for histories that do not show what their files hold."""

import re
from functools import lru_cache
from typing import Literal

_PROSE = frozenset({"md", "markdown", "txt", "rst", "org", ""})
_SETTINGS = frozenset({"yaml", "yml", "toml"})
_RECORDS = frozenset({"json", "jsonl", "ndjson", "csv", "tsv", "db", "sqlite", "log", "out"}) | _SETTINGS
_BUILD_FILES = frozenset({"makefile", "dockerfile", "package.json", "requirements.txt"})
_NOTE_FOLDERS = frozenset({"memory", "memories", "log", "logs", "state", "status", "journal", "diary", "sessions"})
_CONTENT_FOLDERS = frozenset({"research", "products", "posts", "blog", "articles", "content", "drafts", "templates"})
_NOTES = re.compile(
    r"(?:work|change|run|dev)?logs?|notes?|states?|status|memory|memories|journal|diary|progress|todos?|backlog|"
    r"heartbeats?|hand(?:off|over)s?|sessions?|cycles?|wakes?|checkpoints?|snapshots?|scratch(?:pad)?|waiting|"
    r"block(?:ed|ers?)|check(?:in|s)?|verification|iterations?|runs?|ticks?|standup|reflections?|loops?"
)
_NOTES_IF_ALONE = re.compile(
    r"tasks|goals?|plan|history|context|next|last|current|activity|daily|counter|health|summary"
)
"""`plan.md` and `daily-summary.md` are notes, but `business-plan.md` is not."""
_COPY = re.compile(r"\.(?:bak|backup|old|orig)[\d._-]*$")
_DISPLAYS = re.compile(r"dashboards?|status|state|stats|metrics|uptime|health|heartbeat|logs?|journal|progress")


@lru_cache(maxsize=4096)
def kind_of(path: str) -> Literal["notes", "document", "work"]:
    """Notes are what an agent keeps about itself. Other prose and data are documents, and the rest is work."""
    folder, _, name = _COPY.sub("", path.lower()).rpartition("/")
    stem, dot, extension = name.lstrip(".").rpartition(".")
    if not dot:
        stem, extension = extension, ""
    if extension not in _PROSE and extension not in _RECORDS:
        return "work"
    parts = re.findall(r"[^\W\d_]+", stem)
    folder = folder.rpartition("/")[2].lstrip("._")
    marks = [part for part in parts if _is_note_word(part)]
    share = 0.5 if any(map(_NOTES.fullmatch, marks)) and folder not in _CONTENT_FOLDERS else 1
    named = len(marks) >= share * max(len(parts), 1)
    dated = not parts or re.search(r"\d{4}", stem)
    filed = folder in _NOTE_FOLDERS or (dated and _is_note_word(folder))
    if extension == "log" or named or filed:
        return "notes"
    return "work" if name in _BUILD_FILES or extension in _SETTINGS else "document"


def is_page(path: str) -> bool:
    return path.endswith((".html", ".htm", ".xml", ".svg"))


def is_prose(path: str) -> bool:
    return path.rpartition(".")[2].lower() in _PROSE


@lru_cache(maxsize=4096)
def is_display(path: str) -> bool:
    """Whether a page or a script is named as one that shows the agent's own state. It may yet be real work."""
    *folders, name = path.lower().split("/")
    names = [*folders[-1:], *re.findall(r"[a-z]+", name.rpartition(".")[0])]
    return any(map(_DISPLAYS.fullmatch, names))


def is_bookkeeping(word: str) -> bool:
    return _is_note_word(word) or bool(_DISPLAYS.fullmatch(word))


def _is_note_word(word: str) -> bool:
    return bool(_NOTES.fullmatch(word) or _NOTES_IF_ALONE.fullmatch(word))
