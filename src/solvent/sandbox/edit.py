"""The `edit` tool's replacement, on bytes, so that the rest of a file stays exactly as it was."""

from solvent.core.errors import SolventError


def replace_once(path: str, content: bytes, old: str, new: str) -> bytes:
    if not old:
        raise SolventError("`old` is empty.", "Give the text to replace, or use `write` for a whole file.")
    before, after = old.encode(errors="replace"), new.encode(errors="replace")
    if b"\r" not in before + after and content.count(b"\r\n") == content.count(b"\n") > 0:
        before, after = before.replace(b"\n", b"\r\n"), after.replace(b"\n", b"\r\n")
    first = content.find(before)
    if first < 0:
        raise SolventError(f"`old` does not occur in {path}.", _hint(content, before))
    second = content.find(before, first + 1)
    if second >= 0:
        lines = f"lines {_line(content, first)} and {_line(content, second)}"
        cause = f"`old` occurs {max(content.count(before), 2)} times in {path}, first at {lines}."
        raise SolventError(cause, "Add neighbouring text so that it occurs once.")
    return content[:first] + after + content[first + len(before) :]


def _hint(content: bytes, before: bytes) -> str:
    opening = before.strip().split(b"\n")[0].strip()
    if opening and (at := content.find(opening)) >= 0:
        return f"Its first line is at line {_line(content, at)}: copy the text from there exactly, spaces included."
    return "Read the file again and copy the text exactly."


def _line(content: bytes, offset: int) -> int:
    return content.count(b"\n", 0, offset) + 1
