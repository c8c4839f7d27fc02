"""The `edit` tool's replacement, on bytes, so that the rest of a file stays exactly as it was."""

from solvent.core.errors import SolventError

_MOST_ADDED = 32 << 20


def replace(path: str, content: bytes, old: str, new: str, *, every: bool) -> tuple[bytes, int]:
    """The new content, and how many matches were replaced."""
    if not old:
        raise SolventError("`old` is empty.", "Give the text to replace, or use `write` for a whole file.")
    before, after = old.encode(errors="replace"), new.encode(errors="replace")
    if b"\r" not in before + after and content.count(b"\r\n") == content.count(b"\n") > 0:
        before, after = before.replace(b"\n", b"\r\n"), after.replace(b"\n", b"\r\n")
    first = content.find(before)
    if first < 0:
        raise SolventError(f"`old` does not occur in {path}.", _hint(content, before))
    if every:
        matches = content.count(before)
        if matches * (len(after) - len(before)) > _MOST_ADDED:
            raise SolventError(f"That would add over {_MOST_ADDED >> 20} MB to {path}.", "Use a shell command.")
        return content.replace(before, after), matches
    second = content.find(before, first + 1)
    if second >= 0:
        lines = f"lines {_line(content, first)} and {_line(content, second)}"
        cause = f"`old` occurs {max(content.count(before), 2)} times in {path}, first at {lines}."
        raise SolventError(cause, "Add neighbouring text so that it occurs once, or set `all`.")
    return content[:first] + after + content[first + len(before) :], 1


def _hint(content: bytes, before: bytes) -> str:
    opening = before.strip().split(b"\n")[0].strip()
    if opening and (at := content.find(opening)) >= 0:
        return f"Its first line is at line {_line(content, at)}: copy the text from there exactly, spaces included."
    return "Read the file again and copy the text exactly."


def _line(content: bytes, offset: int) -> int:
    return content.count(b"\n", 0, offset) + 1
