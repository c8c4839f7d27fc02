import json
from contextlib import chdir
from itertools import count

import pytest

from solvent.core.errors import SolventError
from solvent.research.datasets import child, engine


@pytest.fixture
def engine_here(monkeypatch):
    """The same engine without a process of its own, which costs a third of a second each time."""

    def ask(kind, job, folder, stopped=None):
        with chdir(folder):
            answer = json.loads(json.dumps(engine.answer(kind, json.loads(json.dumps(job)))))
        if "error" in answer:
            raise SolventError(*answer["error"])
        return answer

    monkeypatch.setattr(child, "ask", ask)


@pytest.fixture
def saved(tmp_path):
    numbers = count(1)

    def save(text):
        (path := tmp_path / f"data{next(numbers)}").write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save
