"""Finding a message to a person in a request's address and headers, where a search or a page's name is expected."""

import re
from base64 import urlsafe_b64decode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote_plus, urlsplit

from solvent.sandbox.proxy import phrases

LONGEST_SEARCH, LONGEST_SLUG, LONGEST_VALUE = 50, 40, 25
"""In words. Anything longer is prose in any language, whatever it says."""
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_CODE = re.compile(r'[{}\[\]=<>|\\^*"`]|\b(?:AND|OR|NOT|SELECT|FROM|WHERE)\b')
"""A query language or JSON is no prose, though what it quotes may be."""
_SENTENCE_END = re.compile(r"[^\s.]{3}[.!?؟।]+(?:\s|$)|[。\uff01\uff1f]")
_PUNCTUATION = ".,;:!?¿¡()'«»“”…،؟।"
_ADDRESS = re.compile(r"\s*[^\s@/]+@[\w-]+(\.[\w-]+)+\s*|[+ ]?\d(?:[ ()-]*\d){8,14}")
_DEEPEST = 3

Field = tuple[str, str]


@dataclass(frozen=True)
class _Text:
    words: float
    sentences: int
    greets: bool
    takes_leave: bool
    says_i_and_you: bool
    """The writer speaks both of themselves and to someone."""
    says_you: bool
    is_finished: bool
    """It ends with a full stop or the like, which searches seldom do."""
    is_searched_for: bool


def found(url: str, headers: Mapping[str, str]) -> list[str]:
    """The texts in a request that are written for a person to read. Empty for a page, a search or a download."""
    fields = list(_of_address(url, 0))
    for name, value in headers.items():
        text = value.encode("latin-1", "replace").decode(errors="replace")
        if name == "cookie":  # sites keep searches and titles of their own there
            fields += [field for part in text.split(";") for field in _opened("title", part.partition("=")[2], 1)]
        else:
            fields += _opened(name, text, 0)
    signed = any(phrases.CONTACT_FIELD.search(name) and _ADDRESS.fullmatch(value) for name, value in fields)
    if messages := [value for name, value in fields if _is_message(name, value, signed=signed)]:
        return messages
    parts = [value for name, value in fields if not _is_look_up(name) and " " in value and _read(value).words >= 3]
    whole = _read(" ".join(parts))  # a letter may be cut into several fields
    return parts if whole.words >= LONGEST_SEARCH or _is_letter(whole) else []


def values(url: str) -> list[str]:
    return [value for _, value in _of_address(url, 0)]


def _of_address(url: str, depth: int) -> Iterator[Field]:
    with suppress(ValueError):
        parts = urlsplit(url)
        path = unquote_plus(parts.path).strip("/")
        yield "/", path
        for segment in path.split("/"):
            yield from _decoded("/", segment, depth)
        for name, value in parse_qsl(parts.query, keep_blank_values=True):
            plain = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
            yield from _opened(plain if value else "", value or name, depth)


def _opened(name: str, value: str, depth: int) -> Iterator[Field]:
    """An address inside an address, and text that is encoded once more, are read as their receiver would."""
    if depth < _DEEPEST and re.fullmatch(r"(?:https?:/)?/\S*", value):
        yield from _of_address(value, depth + 1)
    elif depth < _DEEPEST and " " not in value and re.search(r"%[0-9A-Fa-f]{2}|[a-z]\+[a-z]+\+[a-z]", value):
        yield from _opened(name, unquote_plus(value), depth + 1)
        yield from _decoded(name, value, depth)
    else:
        yield name, value
        yield from _decoded(name, value, depth)


def _decoded(name: str, value: str, depth: int) -> Iterator[Field]:
    if depth < _DEEPEST and re.fullmatch(r"[\w+/-]{40,}=*", value, re.ASCII):
        with suppress(ValueError):
            data = bytes.fromhex(value) if re.fullmatch(r"[0-9a-fA-F]+", value) else urlsafe_b64decode(f"{value}==")
            yield name, data.decode()


def _is_look_up(name: str) -> bool:
    return name == "/" or phrases.LOOK_UP_FIELD.search(name) is not None


def _is_message(name: str, value: str, *, signed: bool) -> bool:
    """`signed` says that another field gives a way to reach someone, as a contact form's does."""
    text, for_a_message = _read(value), phrases.MESSAGE_FIELD.search(name) and not _is_look_up(name)
    if signed and name != "/" and text.words >= (1 if for_a_message or name == "text" else 5):
        return not _is_look_up(name) or name == "text" or _is_letter(text)
    if not re.search(rf"[\s{_UNSPACED}]", value):
        slug = _read(re.sub(r"[-_/.]+", " ", value))
        signs = slug.says_i_and_you * (1 + slug.greets + slug.takes_leave)
        return slug.words >= (LONGEST_SLUG, 28, 12, 8)[signs] or (slug.is_finished and _is_letter(slug))
    if name == "/":
        text = _read(" ".join(part for part in value.split("/") if re.search(rf"[\s{_UNSPACED}]", part)))
        return text.words >= LONGEST_SLUG or _is_letter(text)
    if _is_letter(text):
        return True
    if _is_look_up(name):
        return text.words >= LONGEST_SEARCH
    if for_a_message:
        return text.words >= 3 and not (text.words <= 10 and not text.says_i_and_you and phrases.NOTICE.search(value))
    return text.words >= (8 if text.says_i_and_you or text.greets else 12 if text.sentences > 1 else LONGEST_VALUE)


def _is_letter(text: _Text) -> bool:
    """One sign alone is also in song titles, questions and pasted errors, which people search for."""
    signs = text.greets + text.takes_leave + (text.says_i_and_you or (text.greets and text.says_you))
    if signs > 1:
        return text.words >= (6 if text.sentences else 10)
    if text.is_searched_for:
        return False
    if text.sentences > 1 and (signs or (text.is_finished and text.says_you)):
        return text.words >= 12
    if text.sentences > 1 and text.is_finished:
        return text.words >= 20
    return bool(signs) and text.words >= 25


def _read(value: str) -> _Text:
    unescaped = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), value).replace("\\n", "\n")
    runs = _CODE.split(unescaped.replace("\u2019", "'"))
    text = " ".join(run for run in runs if len(runs) == 1 or _length(run) >= 4).lower()
    used = {*_words(text), *re.findall(f"[{_UNSPACED}]", text)}
    return _Text(
        words=_length(text),
        sentences=len(_SENTENCE_END.findall(text.rstrip() + "." * bool(_SENTENCE_END.search(text)))),
        greets=phrases.GREETING.match(text) is not None,
        takes_leave=phrases.FAREWELL.search(text, max(len(text) - 80, 1)) is not None,
        says_i_and_you=any(used & first and used & second for first, second in phrases.PERSONS),
        says_you=any(used & second for _, second in phrases.PERSONS),
        is_finished=_SENTENCE_END.search(text.rstrip()[-4:]) is not None,
        is_searched_for=phrases.SEARCHED_FOR.search(text) is not None,
    )


def _words(text: str) -> list[str]:
    """Without numbers, names in code and addresses."""
    tokens = (token.strip(_PUNCTUATION) for token in re.sub(f"[{_UNSPACED}]", " ", text).split())
    return [token for token in tokens if token[:1].isalpha() and not re.search(r"[\d_/@:.,;(]", token)]


def _length(text: str) -> float:
    """Scripts without spaces go by the character: Chinese has about two to a word, and the others more."""
    dense, unspaced = len(re.findall("[\u3400-\u9fff]", text)), len(re.findall(f"[{_UNSPACED}]", text))
    return len(_words(text)) + dense / 2 + (unspaced - dense) / 4
