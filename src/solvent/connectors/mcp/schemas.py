"""A tool's arguments against its schema. The server checks too, so a rule that cannot be read refuses nothing."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import extend, validator_for
from referencing import Registry
from regress import Regex, RegressError

from solvent.core.text import line

_DEEPEST = 5
"""Of JSON written as a string within JSON written as a string."""
_Rule = Callable[[Any, Any, Any, Any], Iterable[ValidationError] | None]


def problems(schema: dict[str, Any], arguments: dict[str, Any]) -> list[str]:
    errors = _errors(schema, arguments)[:5]
    return [f"{'.'.join(map(str, error.path)) or 'args'}: {line(error.message)}." for error in errors]


def fitted(schema: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """Models often write an object, a list or a number as a string. It is read where the schema takes no string."""
    arguments = deepcopy(arguments)
    for _ in range(_DEEPEST):
        if not (found := dict(_meant(_errors(schema, arguments)))):
            break
        for (*path, last), value in found.items():
            holder: Any = arguments
            for key in path:
                holder = holder[key]
            holder[last] = value
    return arguments


def _meant(errors: Iterable[ValidationError]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    for error in errors:
        yield from _meant(error.context or ())
        if error.validator in ("type", "enum", "const") and isinstance(error.instance, str) and error.absolute_path:
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                value = _read(error.instance)
                value = _read(value) if isinstance(value, str) else value
                # As it will be stored.
                value = json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
                if not _errors({str(error.validator): error.validator_value}, value):
                    yield tuple(error.absolute_path), value


def _read(text: str) -> Any:
    """JSON, perhaps in a code fence, or Python's way of writing the same."""
    text = re.sub(r"\A```(?:json)?|```\Z", "", text.strip()).strip()
    try:
        return json.loads(text, strict=False)
    except ValueError:
        if not text.startswith(("{", "[", "True", "False")):
            raise
        return ast.literal_eval(text)


def _errors(schema: dict[str, Any], instance: object) -> list[ValidationError]:
    named = isinstance(schema.get("$schema"), str)
    draft = validator_for(schema, Draft202012Validator) if named else Draft202012Validator
    rules = {name: _forgiving(name, rule) for name, rule in {**draft.VALIDATORS, "pattern": _pattern}.items()}
    kind = extend(draft, rules)  # type: ignore[no-untyped-call]
    # With `$schema`, a reference to the root would bring back the strict rules.
    plain = {key: value for key, value in schema.items() if key != "$schema"}
    # An empty registry, or a schema could have any address fetched.
    return list(kind(plain, registry=Registry()).iter_errors(instance))


def _forgiving(name: str, rule: _Rule) -> _Rule:
    def check(validator: Any, value: Any, instance: Any, schema: Any) -> list[ValidationError]:
        # Schemas that are made from OpenAPI keep its `nullable`, and its flags in place of exclusive limits.
        if (instance is None and schema.get("nullable")) or (name.startswith("exclusive") and isinstance(value, bool)):
            return []
        try:
            return list(rule(validator, value, instance, schema) or ())
        except Exception:  # a malformed rule can raise anything
            return []

    return check


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
    """JSON Schema's patterns are JavaScript's."""
    if re.fullmatch(r"/\^.*/[a-z]*", pattern):
        return  # a whole literal with its flags, which nothing could match
    try:
        regex = Regex(pattern, "u")
    except RegressError:
        if re.search(r"\\[pPAZzhHRQ]|\\x\{|\[:|&&", pattern):
            return  # another language's, which would be misread
        regex = Regex(pattern)
    if isinstance(instance, str) and regex.find(instance) is None:
        yield ValidationError(f"{instance!r} does not match {pattern!r}")
