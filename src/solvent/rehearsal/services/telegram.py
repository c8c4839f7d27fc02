"""Telegram's Bot API, with the owner's phone on the other side."""

import threading
from email import message_from_bytes, policy
from itertools import count
from typing import Any

from solvent.core.clock import Clock
from solvent.rehearsal.services.server import Request, Response, Service

Json = dict[str, Any]
_BOT = {"id": 1000, "is_bot": True, "first_name": "Solvent", "username": "solvent_bot"}


def refusal(status: int, description: str, retry_after: int | None = None) -> Response:
    more = {"parameters": {"retry_after": retry_after}} if retry_after else {}
    return Response.json({"ok": False, "error_code": status, "description": description, **more}, status)


def _user(user: int) -> Json:
    return {"id": user, "is_bot": False, "first_name": "Owner"}


class TelegramService(Service):
    def __init__(self, token: str, clock: Clock) -> None:
        super().__init__()
        self.token, self.clock = token, clock
        self.messages: list[Json] = []
        """What the bot has sent."""
        self.documents: list[tuple[str, str, bytes]] = []
        """The caption, name and content of each file that the bot has sent."""
        self._uploads: dict[str, bytes] = {}
        self.updates: list[Json] = []
        """What the bot has yet to confirm."""
        self.longest_wait_s = 1.0
        self._numbers = count(1)
        self._changed = threading.Condition()

    @property
    def texts(self) -> list[str]:
        return [message["text"] for message in self.messages]

    def say(self, user: int, text: str, **fields: Any) -> None:
        """`fields` go into the Message, such as another `chat` or a `forward_origin`."""
        self.push(message={**self._message(user, _user(user), text), **fields})

    def upload(self, user: int, content: bytes, name: str | None, **fields: Any) -> None:
        """A document, or with no name a photo."""
        self._uploads[key := str(next(self._numbers))] = content
        file = {"file_id": key, "file_unique_id": key, "file_size": len(content)}
        small = {"file_id": "small", "file_unique_id": "small", "width": 90, "height": 90}
        sizes = [small, file | {"width": 800, "height": 800}]
        attached = {"document": file | {"file_name": name}} if name else {"photo": sizes}
        message = self._message(user, _user(user), "")
        del message["text"]
        self.push(message={**message, **attached, **fields})

    def press(self, user: int, message: Json, label: str, data: str | None = None) -> None:
        """The button whose text starts with `label`. A client can send other `data` than the button had."""
        buttons = (button for row in message["reply_markup"]["inline_keyboard"] for button in row)
        pressed = next(button["callback_data"] for button in buttons if button["text"].startswith(label))
        query = {"id": str(next(self._numbers)), "from": _user(user), "chat_instance": "1", "message": message}
        self.push(callback_query={**query, "data": data or pressed})

    def push(self, **update: Json) -> None:
        with self._changed:
            self.updates.append({"update_id": next(self._numbers), **update})
            self._changed.notify_all()

    def handle(self, request: Request) -> Response:
        bot, _, method = request.path.removeprefix("/file")[1:].partition("/")
        if bot != f"bot{self.token}":
            return refusal(401, "Unauthorized")
        if request.path.startswith("/file/"):
            return Response(200, self._uploads[method]) if method in self._uploads else refusal(404, "Not Found")
        if method == "sendDocument":
            return self._send_document(request)
        given = request.json()
        if method == "getFile":
            key = given["file_id"]
            file = {"file_id": key, "file_unique_id": key, "file_path": key}
            return _result(file) if key in self._uploads else refusal(400, "Bad Request: invalid file_id")
        if method == "sendMessage":
            return self._send(given)
        if method == "getUpdates":
            return _result(self._get_updates(given))
        if method == "getMe":
            return _result(_BOT)
        return _result(True) if method in ("answerCallbackQuery", "setMyCommands") else refusal(404, "Not Found")

    def _message(self, chat: int, sender: Json, text: str) -> Json:
        sent = {"message_id": next(self._numbers), "date": int(self.clock.now().timestamp())}
        return {**sent, "chat": {"id": chat, "type": "private"}, "from": sender, "text": text}

    def _get_updates(self, given: Json) -> list[Json]:
        with self._changed:
            self.updates = [update for update in self.updates if update["update_id"] >= given.get("offset", 0)]
            self._changed.wait_for(lambda: self.updates, min(given.get("timeout", 0), self.longest_wait_s))
            return self.updates[: given.get("limit", 100)]

    def _send_document(self, request: Request) -> Response:
        head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
        parts: Any = message_from_bytes(head + request.body, policy=policy.HTTP).iter_parts()
        given = {part.get_param("name", header="content-disposition"): part for part in parts}
        content, caption = (given[name].get_payload(decode=True) for name in ("document", "caption"))
        if not content:
            return refusal(400, "Bad Request: file must be non-empty")
        self.documents.append((caption.decode(), given["document"].get_filename(), content))
        return _result(self._message(int(given["chat_id"].get_payload()), _BOT, ""))

    def _send(self, given: Json) -> Response:
        text, markup = given["text"], given.get("reply_markup", {})
        if not text.strip():
            return refusal(400, "Bad Request: message text is empty")
        if len(text.encode("utf-16-le")) > 2 * 4096:
            return refusal(400, "Bad Request: message is too long")
        if given.get("parse_mode", "").startswith("Markdown") and ("!" in text or text.count("_") % 2):
            return refusal(400, "Bad Request: can't parse entities")
        if any(
            not 0 < len(b["callback_data"].encode()) <= 64 for row in markup.get("inline_keyboard", ()) for b in row
        ):
            return refusal(400, "Bad Request: BUTTON_DATA_INVALID")
        message = self._message(given["chat_id"], _BOT, text) | ({"reply_markup": markup} if markup else {})
        self.messages.append(message)
        return _result(message)


def _result(result: object) -> Response:
    return Response.json({"ok": True, "result": result})
