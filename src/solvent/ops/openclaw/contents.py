"""The mission and the workspace files that an installation becomes."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from solvent.core.errors import SolventError
from solvent.core.layout import LARGEST_OWNER_FILE
from solvent.core.secrets import REDACTED
from solvent.memory import skills
from solvent.memory.own_files import DEPENDENCIES
from solvent.ops.openclaw.installation import LARGEST_FILE, Installation, dig
from solvent.ops.openclaw.secret_filter import holds_secrets
from solvent.sandbox import safe_files
from solvent.screening.keys import Redactor

_MISSION = {"IDENTITY.md": "Who you are", "SOUL.md": "Your character", "USER.md": "The owner", "AGENTS.md": "Rules"}
_OPENING = "Carry on the work that you did under OpenClaw. Where the text below names its tools, use your own instead."
_RITUALS = ("BOOTSTRAP.md", "BOOT.md")
_MISSION_BYTES = LARGEST_OWNER_FILE - 4096  # with room for the owner to add to it


@dataclass
class Contents:
    source: Installation
    redactor: Redactor
    files: dict[str, bytes] = field(default_factory=dict)
    """By path in the new workspace."""
    executable: set[str] = field(default_factory=set)
    left: list[tuple[str, str]] = field(default_factory=list)
    """What was not carried over, and why."""

    def mission(self, checklist: str) -> str:
        """A file that is still OpenClaw's template says nothing of this venture, and would be paid for at each step."""
        templates = {row["sha256"] for row in self.source.tables.get("workspace_generated_bootstrap_hashes", ())}
        mission = f"# Mission\n\n{_OPENING}\n"
        for name, title in (*_MISSION.items(), ("HEARTBEAT.md", "On each scheduled shift")):
            data = self._read(self.source.workspace, name) if os.path.lexists(self.source.workspace / name) else b""
            if data and hashlib.sha256(data).hexdigest() in templates:
                self.left.append((name, "it is OpenClaw's template, never edited"))
                data = b""
            if name == "HEARTBEAT.md" and checklist.encode().strip() not in (data or b""):
                data = (data or b"") + b"\n" + checklist.encode()
            text = "\n".join(self._clean(name, data or b"").decode("utf-8-sig", "replace").splitlines()).strip()
            if len(f"{mission}{text}".encode()) > _MISSION_BYTES:
                self.files[f"memory/openclaw/{name}"] = text.encode()
                self.left.append((name, f"it is too long for the mission, and is only a note: memory/openclaw/{name}"))
            elif text:
                mission += f"\n## {title}\n\n{text}\n"
        return mission

    def copy_memory(self) -> None:
        workspace = self.source.workspace
        self._copy(workspace, "memory", "memory")
        for name in sorted(path.name for path in workspace.iterdir()):
            if name in (*_MISSION, "HEARTBEAT.md", "memory", "skills", ".agents", ".git"):
                continue
            if name in _RITUALS:
                self.left.append((name, "it is for OpenClaw's own start-up"))
            elif name.lower().endswith(".md") or holds_secrets(name):
                self._copy(
                    workspace, name, "MEMORY.md" if name == "memory.md" and "MEMORY.md" not in self.files else name
                )
            else:
                self.left.append((name, "it is not memory or a skill. If it holds no secret, copy it to workspace/"))

    def copy_skills(self) -> None:
        for folder in skill_folders(self.source):
            self._note_links(folder, ".")
            found = [entry.path for entry in safe_files.walk(folder, ".", DEPENDENCIES)]
            described = [f"skills/{path}" for path in found if skills.PATH.fullmatch(f"skills/{path}")]
            owned = tuple(f"{skills.name_of(path)}/" for path in described)
            strays = (path.partition("/")[0] for path in found if not path.startswith((*owned, ".")))
            self.left += [(str(folder / name), "it is not in a folder with a SKILL.md") for name in strays]
            for path in described:
                name = skills.name_of(path)
                if dig(self.source.config, "skills", "entries", Path(name).name, "enabled") is False:
                    self.left.append((str(folder / name), "the skill is switched off"))
                elif path not in self.files:
                    self._copy(folder, name, f"skills/{name}", links=False)
                    if problem := skills.parse(path, self.files.get(path, b"")).problem:
                        self.left.append((path, f"it was copied, but cannot be used yet: {problem}"))
                elif self.files[path] != safe_files.head(folder, path.removeprefix("skills/"), LARGEST_FILE):
                    self.left.append((str(folder / name), "another skill of this name comes first"))

    def _copy(self, root: Path, start: str, to: str, *, links: bool = True) -> None:
        if links:
            self._note_links(root, start)
        for entry in safe_files.walk(root, start, DEPENDENCIES):
            path = to + entry.path.removeprefix(start)
            if holds_secrets(entry.path):
                self.left.append((path, "it may hold secrets"))
            elif (data := self._read(root, entry.path)) is not None:
                self.files[path] = self._clean(path, data)
                if entry.executable:
                    self.executable.add(path)

    def _read(self, root: Path, path: str) -> bytes | None:
        try:
            return safe_files.read(root, path, LARGEST_FILE)
        except SolventError as error:
            self.left.append((str(root / path), error.cause))
            return None

    def _clean(self, path: str, data: bytes) -> bytes:
        if (clean := self.redactor.file(data)) != data:
            self.left.append((f"secrets in {path}", f"each now reads {REDACTED}"))
        return clean

    def _note_links(self, root: Path, start: str) -> None:
        top = root / start
        paths = [top]
        for folder, folders, names in () if top.is_symlink() else os.walk(top):
            folders[:] = sorted(set(folders) - DEPENDENCIES)
            paths += [Path(folder, name) for name in (*folders, *names)]
        self.left += [
            (str(path), "it is a link. Copy what it leads to yourself") for path in paths if path.is_symlink()
        ]


def skill_folders(source: Installation) -> list[Path]:
    """In OpenClaw's order of precedence."""
    folders = [source.workspace / "skills", source.workspace / ".agents/skills"]
    if state := source.state:
        folders += [state.parent / ".agents/skills"] if state.name.startswith(".") else []
        folders += [state / "skills", state / "agents" / source.agent / "agent/workshop-skills"]
    return [folder for folder in folders if folder.is_dir()]
