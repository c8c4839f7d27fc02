"""The part of GitHub's API that repositories need."""

from dataclasses import dataclass
from functools import cached_property

from solvent.connectors import http
from solvent.connectors.github.settings import GithubSettings
from solvent.gate import writes
from solvent.gate.action import Failed
from solvent.screening import outbound
from solvent.store.facts import Fact
from solvent.store.venture import Venture

_MADE = Fact[list[int]]("github.repositories", [])
"""The IDs of the repositories that this venture created."""


@dataclass(frozen=True)
class _User:
    login: str


@dataclass(frozen=True)
class Repository:
    id: int
    full_name: str
    private: bool
    html_url: str
    clone_url: str
    default_branch: str
    description: str | None = None


class Github(http.Api):
    def __init__(self, venture: Venture) -> None:
        self._venture, self._settings = venture, venture.settings.table(GithubSettings)
        self.token = venture.secrets.require(self._settings.token)
        super().__init__("GitHub", self._settings.base_url, self.token)

    @cached_property
    def login(self) -> str:
        return self.ask(_User, "GET", "/user").login

    def find(self, name: str) -> Repository | None:
        try:
            return self.ask(Repository, "GET", f"/repos/{self._settings.organization or self.login}/{name}")
        except http.Declined as error:
            if error.status == 404:
                return None
            raise

    def is_ours(self, repository: Repository) -> bool:
        """It is first known by the mark in its description, and from then on by its ID."""
        with self._venture.store.write():
            made = _MADE.get(self._venture)
            if repository.id not in made and outbound.mark(self._venture) in (repository.description or ""):
                _MADE.put(self._venture, made := [*made, repository.id])
        return repository.id in made

    def own(self, name: str) -> Repository:
        """The venture's repository of that name, which is made, private and empty, if there is none."""
        organization = self._settings.organization
        terms = {"name": name, "private": True, "description": f"Made by an AI agent ({outbound.mark(self._venture)})"}
        path = f"/orgs/{organization}/repos" if organization else "/user/repos"
        if (repository := self.find(name)) is None:
            repository = self.ask(Repository, "POST", path, json=terms)
            writes.leaves(f"{repository.html_url} is made, private and empty", repository=str(repository.id))
        if not self.is_ours(repository):
            cause = f"{repository.full_name} is a repository that this venture did not create, and is left alone."
            raise Failed(cause, "Use another name.")
        return repository

    def set_private(self, repository: Repository, private: bool) -> Repository:
        return self.ask(Repository, "PATCH", f"/repos/{repository.full_name}", json={"private": private})

    def delete(self, repository: Repository) -> None:
        self.send("DELETE", f"/repos/{repository.full_name}")
