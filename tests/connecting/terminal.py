"""The command on a pseudo-terminal, with stand-ins at the addresses of Anthropic and Stripe."""

import os
import pty
import select
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


class Terminal:
    def __init__(self, model_url, stripe_url, *args):
        self.master, slave = pty.openpty()
        self.screen, self.read_to, self.answers = "", 0, 0
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.connecting.terminal", model_url, stripe_url, *map(str, args)],
            cwd=Path(__file__).parents[2],
            env={**os.environ, "TERM": "dumb", "NO_COLOR": "1"},
            start_new_session=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), slave),
        )
        os.close(slave)

    def see(self, text):
        while (found := self.screen.find(text, self.read_to)) < 0:
            more = b""
            with suppress(OSError):  # the command has ended
                more = os.read(self.master, 4096) if select.select([self.master], [], [], 40)[0] else b""
            assert more, f"no {text!r} in:\n{self.screen}"
            self.screen += more.decode(errors="replace")
        self.read_to = found + len(text)

    def answer(self, question, typed):
        self.see(question)
        while not self.screen.endswith((": ", "? ")):  # echo is off by the time that the last space is written
            self.read_to = len(self.screen)
            self.see(" ")
        os.write(self.master, f"{typed}\n".encode())
        self.answers += 1

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)


def use_stand_ins(set_attribute, model_url):
    from solvent.cli import conversation, init
    from solvent.core.settings.models import ModelSettings
    from solvent.models import probe

    price = {"input": 3, "output": 15}
    model = ModelSettings(name="scripted", base_url=f"{model_url}/v1", key="ANTHROPIC_API_KEY", price=price)
    set_attribute(probe, "hosted", lambda keys: [probe.Candidate("Anthropic", model)] * (model.key in keys))
    set_attribute(init, "_fetch_memory_model", lambda _: None)
    set_attribute(conversation, "POLL_S", 0.1)


if __name__ == "__main__":
    from solvent.cli.main import main
    from solvent.connectors.stripe.settings import StripeSettings
    from solvent.runtime.wiring import parse_settings

    use_stand_ins(setattr, sys.argv.pop(1))
    StripeSettings.model_fields["base_url"].default = stand_in = sys.argv.pop(1)
    StripeSettings.model_rebuild(force=True)
    assert StripeSettings().base_url == stand_in
    assert parse_settings("[stripe]", Path()).stripe.base_url == stand_in
    main()
