"""A venture with a bot, and the owner's side of the chat."""

from solvent.connectors.telegram import feature
from solvent.connectors.telegram.bot import Bot
from solvent.rehearsal.services.telegram import TelegramService
from tests.connectors import hooks

TOKEN = "123456:test-token-of-the-bot"
OWNER = 4242


class Phone:
    def __init__(self, lab):
        self.lab, self.venture = lab, lab.venture
        self.telegram = lab.stack.enter_context(TelegramService(TOKEN, lab.clock))
        self.bot = Bot(self.venture)

    def connect(self):
        self.lab.edit(f'[telegram]\nusers = [{OWNER}]\nbase_url = "{self.telegram.url}"')
        return self

    def _new(self, work):
        before = len(self.telegram.messages)
        work()
        return self.telegram.messages[before:]

    def alerts(self):
        """The messages that the bot's chore now sends."""
        return self._new(lambda: hooks.chore(feature.FEATURE).run(self.venture))

    def say(self, text, user=OWNER, **fields):
        self.telegram.say(user, text, **fields)
        return "\n".join(message["text"] for message in self._new(self.bot.poll))

    def press(self, message, label, user=OWNER, data=None):
        self.telegram.press(user, message, label, data)
        return "\n".join(message["text"] for message in self._new(self.bot.poll))
