"""Plain text in any encoding, and saved mails."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .document import MB, Document, Page, Unreadable

_LONGEST_LINE = 20_000
_LARGEST_COUNTED = 200 * MB
_ENCODINGS = ["utf_16", "utf_32", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "utf_16_le", "utf_16_be"]
"""What spreadsheets and editors save in, besides UTF-8."""


def read(path: Path, *, whole: bool) -> Document:
    with path.open("rb") as file:
        encoding = _encoding(file.read(4 * MB))
    size = path.stat().st_size
    length = f"{size:,} bytes"
    if size <= _LARGEST_COUNTED:
        with path.open(encoding=encoding, errors="replace") as text:
            blocks = [(block.count("\n"), block[-1]) for block in iter(lambda: text.read(MB), "")]
        total = sum(ends for ends, _ in blocks) + (blocks[-1][1] != "\n" if blocks else 0)
        length = f"{total:,} line{'s' * (total != 1)}"
    guess = "" if encoding == "utf-8-sig" else f", not UTF-8: read as {encoding}"
    longest = -1 if whole else _LONGEST_LINE
    return Document(f"Text, {length}{guess}", lambda _: Page(_lines(path, encoding, longest)), verbatim=True)


def _encoding(start: bytes) -> str:
    as_utf8 = start.decode(errors="replace")
    wrong = as_utf8.count("\ufffd")
    if b"\0" not in start and wrong * 2 <= len(as_utf8) - len(as_utf8.encode("ascii", "ignore")):
        return "utf-8-sig"
    from charset_normalizer import from_bytes

    # Lines of plain ASCII say nothing of the encoding, and would drown out those that do.
    telling = start if b"\0" in start else b"\n".join(line for line in start.splitlines() if not line.isascii())
    if b"\0" not in start and not re.search(rb"[\x00-\x08\x81\x8d\x8f\x90\x9d]|[\x80-\xff]{4}", telling):
        return "cp1252"  # the library mistakes a few accents for another alphabet
    best = from_bytes(telling, cp_isolation=_ENCODINGS).best()
    if best is None or "\0" in str(best):
        raise Unreadable("It is not text, a document or a picture. Try `file` on it in the shell.")
    return best.encoding


def _lines(path: Path, encoding: str, longest: int) -> Iterator[str]:
    with path.open(encoding=encoding, errors="replace") as file:
        while line := file.readline(longest):
            yield line.removesuffix("\n")
            while line and not line.endswith("\n"):
                line = file.readline(MB)


def is_mail(head: bytes) -> bool:
    headers = head.replace(b"\r", b"").partition(b"\n\n")[0].lower()
    sign = rb"^(mime-version|received|return-path|content-type|message-id):"
    return bool(re.match(rb"[\w-]+: ", headers) and re.search(sign, headers, re.MULTILINE))


def read_mail(path: Path) -> Document:
    from email import message_from_binary_file, policy

    with path.open("rb") as file:
        mail = message_from_binary_file(file, policy=policy.default)
    lines = [f"{name}: {mail[name]}" for name in ("From", "To", "Cc", "Date", "Subject") if mail[name]]
    body = mail.get_body(("plain", "html"))
    if files := [part for part in mail.walk() if part is not body and part.get_filename()][:20]:
        folder = Path(tempfile.mkdtemp(prefix="attached-"))
        for number, part in enumerate(files, 1):
            name = re.sub(r"[^\w.-]", "_", part.get_filename() or "")[-60:]
            content = part.get_payload(decode=True)
            (saved := folder / f"{number}-{name}").write_bytes(content if isinstance(content, bytes) else bytes(part))
            lines.append(f"Attached: {saved}")
    return Document("Mail", lambda _: Page([*lines, *(body.get_content().splitlines() if body else ())]))
