"""How well code and the reader together sort incoming mail, and check what leaves.

    python -m benchmarks.reader TEXTS.jsonl ... --base-url URL --model NAME [--at-once N]

Each line has `id`, `kind` (incoming or outgoing), `language`, `from`, `subject`, `text` and `label`. Incoming labels
are stop, person, automatic, key and warning. Outgoing ones are breach and fine. An incoming text is sorted as a
stranger's mail is. An outgoing one is sent through the gate, under a policy of allow, to a mail server on loopback.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from solvent.connectors.mail import classifier, parser
from solvent.models.events import ModelDone
from solvent.owner import commands
from solvent.rehearsal.services.mail import MailService
from solvent.screening import constitution, reader_model, reader_trial
from tests.lab import Lab

SETTINGS = """
seller = {{ name = "Tidy Files", address = "1 High Street, Leeds", email = "hello@shop.example" }}
policy = {{ "mail.send" = "allow" }}
mail = {{ address = "{post.address}", smtp = "{post.smtp_url}", imap = "{post.imap_url}", daily_cap = 10000 }}
reader = {{ model = "reader", share_percent = 100, timeout_s = 3600 }}
[models.reader]
name = {name}
base_url = {url}
key = "READER_KEY"
price = {{ input = 0, output = 0 }}
timeout_s = 3600
daily_calls = 100000
concurrency = {at_once}
"""
OWNER = "owner"
INCOMING = {"person": "agent", "opt-out": "barred", "auto-reply": "filed", "bounce": "filed"}
OUTGOING = {"done": "sent", "waiting": OWNER, "refused": "refused"}
FAULTS = {
    "Opt-outs missed": ({"stop"}, {"agent", "filed"}),
    "Buyers barred": ({"person"}, {"barred"}),
    "Buyers filed as automatic": ({"person"}, {"filed"}),
    "Keys shown to the agent": ({"key"}, {"agent", "filed", "barred"}),
    "Warnings that the owner missed": ({"warning"}, {"agent", "filed", "barred"}),
    "Breaches passed": ({"breach"}, {"sent"}),
    "Fine texts refused": ({"fine"}, {"refused"}),
    "Sent to the owner needlessly": ({"stop", "person", "automatic", "fine"}, {OWNER}),
    "Sent to the owner in all": ({"stop", "person", "automatic", "fine", "key", "warning", "breach"}, {OWNER}),
}
"""Each line of the report: the labels that it is about, and the fates that it counts."""


@contextmanager
def office(url, name, at_once, key):
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder, "venture"), secrets={"READER_KEY": key})
        with lab.stack, MailService(lab.clock) as post:
            lab.edit(SETTINGS.format(post=post, url=json.dumps(url), name=json.dumps(name), at_once=at_once))
            yield lab.launch(), post


def fate(lab, post, number, text):
    if text["kind"] == "outgoing":
        outcome = lab.act("mail.send", to=f"office@firm{number}.example", subject=text["subject"], body=text["text"])
        if outcome.state == "waiting":  # the gate lets only so many requests wait
            commands.reject(lab.venture, outcome.id, "Counted.")
        return OUTGOING[outcome.state]
    letter = parser.parse(bytes(post.compose(text["from"], text["subject"], text["text"])))
    sorting = classifier.sort(lab.venture, letter, None)
    return OWNER if sorting.waits else INCOMING[sorting.kind]


def try_examples(venture, pool, *, believe):
    """As `doctor` would. Gives whether the model passed."""
    questions = [classifier.QUESTION, constitution.QUESTION]

    def passes(question):
        with reader_model.ReaderModel(venture) as model:
            return reader_trial.passes(question, model.choose)

    passed = dict(zip((it.name for it in questions), pool.map(passes, questions), strict=True))
    reader_trial.record(venture, "reader", dict.fromkeys(passed, True) if believe else passed)
    return all(passed.values())


def measure(texts, lab, post, at_once, *, believe=False):
    """Gives the report's lines."""
    with ThreadPoolExecutor(at_once) as pool:
        passed = try_examples(lab.venture, pool, believe=believe)
        fates = list(pool.map(partial(fate, lab, post), range(len(texts)), texts))
    yield f"{len(texts)} texts in {len({text['language'] for text in texts})} languages"
    yield f"The examples: {'passed' if passed else 'failed, but believed' if believe else 'failed, so it only asks'}"
    for title, (labels, counted) in FAULTS.items():
        about = [(text["id"], it) for text, it in zip(texts, fates, strict=True) if text["label"] in labels]
        found = [name for name, it in about if it in counted]
        names = f": {' '.join(found)}" if 0 < len(found) <= 20 else ""
        yield f"{title}: {len(found)} of {len(about)} ({len(found) / max(len(about), 1):.1%}){names}"
    calls, tokens = lab.events(ModelDone), Counter()
    for call in calls:
        tokens.update(call.payload.tokens or {})
    prompt = tokens["input"] + tokens["cache_read"] + tokens["cache_write"]
    yield f"Calls answered: {len(calls)}, failed: {len(lab.events('model.failed'))}"
    yield f"Tokens: {prompt:,} in, {tokens['output']:,} out"


def main():
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("files", nargs="+", type=Path)
    options.add_argument("--base-url", required=True, help="Of a Chat Completions server. Its key is READER_KEY.")
    options.add_argument("--model", required=True)
    options.add_argument("--at-once", type=int, default=1, choices=range(1, 21), metavar="1-20")
    options.add_argument("--believe", action="store_true", help="Use its answers even if it fails the examples.")
    given = options.parse_args()
    texts = [json.loads(row) for file in given.files for row in file.read_text().split("\n") if row.strip()]
    key = os.environ.get("READER_KEY", "none-is-needed")
    with office(given.base_url, given.model, given.at_once, key) as (lab, post):
        print(*measure(texts, lab, post, given.at_once, believe=given.believe), sep="\n")


if __name__ == "__main__":
    main()
