"""Publishes the journal. Each commit is made on the remote's own tip, so there is no checkout that could diverge."""

import os
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from solvent.core.errors import SolventError
from solvent.core.text import line
from solvent.evidence.events import JournalPublished
from solvent.evidence.journal import closed_days, files
from solvent.evidence.journal.files import Head
from solvent.gate.features import Check
from solvent.sandbox.git import Git
from solvent.store.venture import Venture

if TYPE_CHECKING:
    from solvent.evidence.journal.public import Shared

PATIENCE_S = 90
TRIES = 3
_AUTHOR = "observer@solvent.invalid"
_OF_A_CHECKOUT = ("GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class Remote:
    """Git runs with the owner's own SSH keys and credentials, in a bare repository that holds only fetched commits."""

    def __init__(self, venture: Venture, address: str, cache: Path) -> None:
        self._venture = venture
        self._address = address
        self._branch = f"refs/heads/{venture.settings.journal.branch}"
        self._cache = cache

    @cached_property
    def _runner(self) -> Git:
        venture, secret = self._venture, self._venture.settings.journal.token
        environment = {name: value for name, value in os.environ.items() if name not in _OF_A_CHECKOUT}
        environment["GIT_DIR"] = str(self._cache)
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_NAME": "Solvent", f"GIT_{role}_EMAIL": _AUTHOR}
        settings = {"gc.autoDetach": "false", "push.gpgSign": "false"}
        return Git(
            venture.folder.root, environment, settings, venture.secrets.require(secret) if secret else "", PATIENCE_S
        )

    def _git(self, *words: str, given: str = "") -> str:
        try:
            ran = self._runner.run(*words, given=given.encode(errors="replace"))
        except subprocess.TimeoutExpired:
            raise SolventError(f"{self._address} did not answer in {PATIENCE_S} seconds.") from None
        if ran.returncode:
            said = line(self._venture.secrets.scrub(self._runner.quotable(ran.stderr)), 400)
            raise SolventError(f"git {words[0]} said: {said}", "Check journal.remote, and your right to push to it.")
        return ran.stdout.decode(errors="replace").strip()

    def tip(self) -> str | None:
        """Fetches the branch. None if it has no commit yet."""
        self._git("init", "--quiet", "--bare", "--template=")
        if not self._git("ls-remote", "--", self._address, self._branch):
            return None
        self._git("fetch", "--quiet", "--no-tags", "--", self._address, f"+{self._branch}:refs/published")
        return self._git("rev-parse", "refs/published")

    def heads(self, tip: str | None, most: int = -1) -> list[Head]:
        """From the observer's commit messages, which no later edit of a file changes."""
        messages = self._git("log", f"--max-count={most}", f"--author={_AUTHOR}", "--format=%B", tip) if tip else ""
        return files.heads_in(messages, f"published at {self._address}")

    def commit(self, tip: str | None, pages: Mapping[date, str], again: Sequence[date]) -> str | None:
        """None if the remote has these pages. A day that goes out `again` is left if the owner has touched it."""
        (self._cache / "index.lock").unlink(missing_ok=True)  # left by a crash, since only the observer works here
        self._git("read-tree", tip or "--empty")
        theirs = self._touched_by_others(tip)
        days = [day for day in pages if not (day in again and f"{day}.md" in theirs)]
        blobs = [self._git("hash-object", "-w", "--no-filters", "--stdin", given=pages[day]) for day in days]
        names = [f"{day}.observer.md" if f"{day}.md" in theirs else f"{day}.md" for day in days]
        entries = "".join(f"100644 {blob}\t{name}\n" for blob, name in zip(blobs, names, strict=True))
        self._git("update-index", "--index-info", given=entries)
        tree = self._git("write-tree")
        if tip and tree == self._git("rev-parse", f"{tip}^{{tree}}"):
            return None
        heads = [head for day in days for head in files.heads_in(pages[day], "")]
        title = f"Journal for {days[0]}" + (f" to {days[-1]}" if days[1:] else "")
        message = "\n".join([title, "", *map(files.head_line, heads)])
        return self._git("commit-tree", "--no-gpg-sign", tree, *(("-p", tip) if tip else ()), given=message)

    def _touched_by_others(self, tip: str | None) -> set[str]:
        log = self._git("log", "--format=%x00%ae", "--name-only", "--no-renames", tip) if tip else ""
        commits = (commit.splitlines() for commit in log.split("\0") if commit)
        return {name for author, *names in commits if author != _AUTHOR for name in names}

    def push(self, commit: str, *options: str) -> None:
        """Never by force."""
        self._git("push", "--quiet", *options, "--", self._address, f"{commit}:{self._branch}")

    def try_push(self, tip: str | None) -> None:
        self.push(tip or self._git("commit-tree", "--no-gpg-sign", self._git("mktree"), given="A test"), "--dry-run")


def publish(
    venture: Venture, passages: "Callable[[Venture, Sequence[date], bool], Shared]", *, with_today: bool
) -> list[date]:
    """Under the observer's lock. A day that is over goes out once, and again only if it is revised.

    `passages` gives the shared text of some days, and is told whether it may ask the reader.
    """
    store, settings, closed = venture.store, venture.settings.journal, closed_days.last(venture) or date.min
    if settings.remote is None:
        return []
    place = f"{settings.remote} {settings.branch}"
    through = files.PUBLISHED.get(venture).get(store.clean(place), date.min)
    revised = closed_days.revised(venture)
    if not (with_today or revised or closed > through):
        return []
    from solvent.evidence.journal import public

    again = [day for day in revised if day <= through]
    new = [day for day in files.days(venture) if day > through and (with_today or day <= closed)]
    days = sorted([*again, *new])
    shared = passages(venture, days, True)
    pages = {day: public.markdown(venture, day, shared) for day in days}
    remote = Remote(venture, settings.remote, venture.folder.state / "journal.git")
    commit = _send(venture, remote, pages, again) if pages else None
    with store.write():
        if passages(venture, days, False) == shared:  # or else the owner chose meanwhile, and the days go out once more
            closed_days.set_revised(venture, revised, to=False)
        if closed > through:
            files.PUBLISHED.put(venture, {place: closed})
            venture.log.append(JournalPublished(through=closed, commit=commit))
    return list(pages) if commit else []


def _send(venture: Venture, remote: Remote, pages: Mapping[date, str], again: Sequence[date]) -> str | None:
    tip, tries = remote.tip(), 1
    while True:
        if fault := next(files.differences(venture, remote.heads(tip, 1)), None):
            fix = "If you restored a backup, or another venture publishes there, set a new journal.branch."
            raise SolventError(fault, fix)
        if (commit := remote.commit(tip, pages, again)) is None:
            return None
        try:
            remote.push(commit)
        except SolventError:
            # The owner may have pushed in the meantime.
            before, tip, tries = tip, remote.tip(), tries + 1
            if tip == before or tries > TRIES:
                raise
        else:
            return commit


def faults(venture: Venture) -> Iterator[str]:
    if (address := venture.settings.journal.remote) is None:
        return
    try:
        with TemporaryDirectory() as cache:
            remote = Remote(venture, address, Path(cache))
            heads = remote.heads(remote.tip())
    except SolventError as error:
        cause = f"The log could not be checked against the published journal, only against the copy here. {error.cause}"
        raise SolventError(cause, error.fix) from error
    yield from files.differences(venture, heads)


def checks(venture: Venture, _live: bool) -> Iterator[Check]:
    if (address := venture.settings.journal.remote) is None:
        yield Check("journal", "n/a", "It is kept on this machine only.", "Set journal.remote to publish it.")
        return
    try:
        with TemporaryDirectory() as cache:
            remote = Remote(venture, address, Path(cache))
            remote.try_push(remote.tip())
    except SolventError as error:
        yield Check("journal", "fail", error.cause, error.fix)
    else:
        yield Check("journal", "pass", f"{address} can be read, and passed a dry run of a push.")
