"""What Telegram needs of the owner."""

from solvent.connectors.telegram.settings import TelegramSettings
from solvent.gate.needs import NoticeKind, while_set

FEATURE = (NoticeKind("telegram", while_set(TelegramSettings)),)
