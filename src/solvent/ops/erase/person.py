"""Recognising one person's data: their address in any spelling, what they wrote, and what the owner adds."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, count, islice
from typing import IO, Any
from unicodedata import normalize

from solvent.connectors.mail import addresses, classifier, mail_folder
from solvent.ops.erase import signs
from solvent.store.database import Row
from solvent.store.log import ERASED
from solvent.store.venture import Venture

SHORTEST_LINE = 30
"""A shorter line of their mail could as well be anybody's."""
MOST_LINES = 200
SHORTEST_NAME = 5
_PLACES = (("mail_sent", "recipient"), ("mail_received", "sender"), ("mail_marks", "address"), ("orders", "email"))
_MAILS = (
    "FROM mail_received JOIN events USING (seq) JOIN bodies ON body = bodies.hash "
    "WHERE mail_received.kind <> 'bounce' AND content IS NOT NULL"
)
_JSON_TOKEN = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)(\s*+:)?|[^\s",:\[\]{}]+')
_FILED_MAIL = re.compile(r"<untrusted>\s+From: (.{0,400}?)\s+Subject:(?:(?:(?!<untrusted>)[\s\S])*?</untrusted>|.*)")
"""As Solvent shows a mail to agents. If it was cut short, to the end of the line."""
_SUMMED_UP = re.compile(r"(?<=\(mail\.send, )To: (\S+).{0,300}?(?=\) [a-z])")
"""The start of a mail's card, in the news of its request."""
_BLOCK = 4_000_000


def _gist(text: str) -> str:
    return text.replace("\\", "").lower()


def parsed(text: str) -> Any:
    """The object or list that a text is, if it is JSON."""
    try:
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    except (ValueError, RecursionError):
        return None


class Person:
    def __init__(
        self, spellings: Collection[str], lines: Collection[str], names: Collection[str], others: Collection[str] = ()
    ) -> None:
        """`others` are the names of other people."""
        self.spellings = sorted(spellings)
        self.other_names: list[str] = []
        """That they gave, but that may not be theirs alone."""
        cased = {it for name in names for it in (name, name.upper(), name.title(), normalize("NFD", name))}
        self._addresses = [*map(signs.of_address, self.spellings)]
        self._signs = [
            *(sign for text in sorted(lines, key=len, reverse=True) for sign in signs.of_words(text)),
            *self._addresses,
            *(sign for name in sorted(cased, key=len, reverse=True) for sign in signs.of_words(name, others)),
        ]
        self.clues = {_gist(sign.clue) for sign in self._signs}

    def may_be_in(self, texts: Iterable[str]) -> bool:
        """Quick for many texts at once, and never wrong when it says no, however often they were quoted as JSON."""
        gist = _gist("\n".join(texts))
        return any(clue in gist for clue in self.clues)

    def is_in(self, text: str) -> bool:
        return bool(self.without(text) != text)

    def has_address(self, text: str) -> bool:
        """Whether their address is in it, rather than only their name or words."""
        return any(sign.removed_from(text, "") != text for sign in self._addresses)

    def traces_in(self, file: IO[bytes], most_blocks: int | None = None) -> int:
        """How often they seem to stand in bytes of any format, where nothing marks the start of a word."""
        traces, tail = 0, b""
        file.seek(0)
        for block in islice(iter(lambda: file.read(_BLOCK), b""), most_blocks):
            text, tail = (tail + block).decode(errors="replace"), block[-300:]
            traces += sum(len(sign.pattern.findall(text)) for sign in self._suspected(text))
        file.seek(0)
        return traces

    def without(self, value: Any) -> Any:
        """Of a text, or of the texts in a JSON value. A text that is JSON stays so."""
        if isinstance(value, dict):
            return {self._key(key, value) if "@" in key else key: self.without(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.without(item) for item in value]
        if isinstance(value, str) and self.may_be_in([value]):
            return self.without_in_json(value, keep_fields=True) if parsed(value) else self.without_in_text(value)
        return value

    def without_in_text(self, text: str, mark: str = ERASED) -> str:
        for quotation in (_FILED_MAIL, _SUMMED_UP):
            text = quotation.sub(lambda mail: mark if self.has_address(mail[1]) else mail[0], text)
        for sign in self._suspected(text):
            text = sign.removed_from(text, mark)
        return text

    def without_in_json(self, text: str, *, keep_fields: bool = False) -> str:
        """A token at a time, so that the layout and all other values keep their bytes.

        `keep_fields` spares keys that could be Solvent's own, which a careless --also must not change.
        """
        keys: dict[str, str] = {}

        def cleaned(token: re.Match[str]) -> str:
            if not self.may_be_in([token[0]]) or (keep_fields and re.fullmatch(r'"[a-z_]+"\s*:', token[0])):
                return token[0]
            old = (parsed(f"[{token[1]}]") or [token[0]])[0] if token[1] else token[0]
            if (new := self.without(old)) == old:
                return token[0]
            if token[2]:  # two keys must not become one
                free = (it for it in _numbered(new) if it not in keys.values() and json.dumps(it) not in text)
                new = keys[old] = keys.get(old) or next(free)
            return json.dumps(new, ensure_ascii=token[0].isascii()) + (token[2] or "")

        return _JSON_TOKEN.sub(cleaned, text)

    def _key(self, key: str, taken: Collection[str]) -> str:
        return key if (new := self.without(key)) == key else next(it for it in _numbered(new) if it not in taken)

    def _suspected(self, text: str) -> list[signs.Sign]:
        lower = text.lower()
        return [sign for sign in self._signs if sign.clue in lower]


def _numbered(text: str) -> Iterator[str]:
    return chain([text], (f"{text} {number}" for number in count(2)))


def find(venture: Venture, address: str, names: Sequence[str]) -> Person:
    sql = " UNION ".join(f"SELECT {column} AS address FROM {table}" for table, column in _PLACES)
    known = (row["address"] for row in venture.store.all(sql))
    spellings = {address, *(it for it in known if addresses.mailbox(it) == addresses.mailbox(address))}
    marks = ", ".join("?" * len(spellings))
    mails = venture.store.all(f"SELECT seq, subject, content {_MAILS} AND sender IN ({marks}) ORDER BY seq", *spellings)
    lines, given = _lines(mails), _given_names(venture, spellings, mails)
    with venture.store.read():
        theirs = _first_written_by_them(venture, lines | given)
        for said in _said_by_others(venture, spellings) if theirs else ():
            theirs -= {text for text in theirs if text.lower() in said}
        others = set(_names_of_others(venture, spellings))
    person = Person(spellings, sorted(theirs & lines.keys()), [*names, *(theirs & given.keys())], others)
    person.other_names = sorted(name for name in given if not person.is_in(name))
    return person


def _own_words(mail: str) -> str:
    return classifier.own_words(mail.partition("\n\n")[2])


def _payers(venture: Venture) -> Iterator[tuple[int, str, str]]:
    """The event, address and name of each order."""
    for event in venture.log.scan(kinds=("order.placed",)):
        address, _, name = venture.log.body(event.body).partition(" ")
        yield event.seq, address, name


def _lines(mails: Sequence[Row]) -> dict[str, int]:
    """Agents copy these into notes. Each is given with the event that first held it."""
    first_seen: dict[str, int] = {}
    for mail in mails:
        sentences = re.split(r"\n|(?<=[.?!])\s", _own_words(mail["content"]))
        for part in (re.sub(r"(?i)^((re|fwd?):\s*)+", "", mail["subject"]), *sentences):
            if len(part.strip()) >= SHORTEST_LINE and len(first_seen) < MOST_LINES:
                first_seen.setdefault(part.strip(), mail["seq"])
    return first_seen


def _given_names(venture: Venture, spellings: Collection[str], mails: Sequence[Row]) -> dict[str, int]:
    """The full names under which they wrote or paid, likewise."""
    given = [(mail["seq"], mail_folder.sender_name_in(mail["content"])) for mail in mails]
    given += [(seq, name) for seq, address, name in _payers(venture) if address in spellings]
    return {name: seq for seq, name in sorted(given, reverse=True) if " " in name and len(name) >= SHORTEST_NAME}


def _first_written_by_them(venture: Venture, first_seen: dict[str, int]) -> set[str]:
    """What the venture knew before they wrote it may be anybody's, and erasing it would lose others' data."""
    forms = {text: {form.lower() for form in signs.forms(text)} for text in first_seen}
    last = max(first_seen.values(), default=0)
    earlier = f"SELECT seq, content FROM events JOIN bodies ON body = bodies.hash WHERE seq < {last} AND content <> ''"
    for page in venture.store.connection.pages(earlier, 200):
        whole = "\n".join(content for _, content in page).lower()
        for text in [text for text in forms if any(form in whole for form in forms[text])]:
            before = "\n".join(content for seq, content in page if seq < first_seen[text]).lower()
            if any(form in before for form in forms[text]):
                del forms[text]
    return set(forms)


def _names_of_others(venture: Venture, spellings: Collection[str]) -> Iterator[str]:
    yield from (name for _, address, name in _payers(venture) if address not in spellings)
    heads = venture.store.connection.pages(f"SELECT sender, SUBSTR(content, 1, 400) {_MAILS}", 200)
    yield from (
        mail_folder.sender_name_in(head) for sender, head in chain.from_iterable(heads) if sender not in spellings
    )


def _said_by_others(venture: Venture, spellings: Collection[str]) -> Iterator[str]:
    """The names that other people gave and the words that they wrote themselves, which stay theirs. In lower case."""
    yield from (name.lower() for _, address, name in _payers(venture) if address not in spellings)
    mails = venture.store.connection.pages(f"SELECT sender, subject, content {_MAILS}", 200)
    for sender, subject, content in chain.from_iterable(mails):
        if sender not in spellings:
            yield f"{mail_folder.sender_name_in(content)}\n{subject}\n{_own_words(content)}".lower()
