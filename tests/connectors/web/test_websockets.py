import socket
import socketserver
import threading
from contextlib import suppress

import pytest
from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, CloseConnection, Message, Ping, Pong, Request, TextMessage
from wsproto.extensions import PerMessageDeflate

from solvent.connectors.web import credentials
from solvent.connectors.web.feature import FEATURE
from solvent.gate.action import Caller
from solvent.gate.features import SandboxProxy
from solvent.sandbox.proxy import websocket
from tests.connectors import hooks
from tests.connectors.web.test_hosts import POST, TOKEN
from tests.lab import MODEL_KEY, act, finish
from tests.sandbox.conftest import Site


class Echo(socketserver.BaseRequestHandler):
    """A site that compresses if it may, repeats each message, and answers "who" with its credential in two frames."""

    def handle(self):
        with suppress(OSError):
            end = WSConnection(ConnectionType.SERVER)
            while data := self.request.recv(65536):
                end.receive_data(data)
                for event in end.events():
                    self.request.sendall(b"".join(map(end.send, self.answers(event))))

    def answers(self, event):
        if isinstance(event, Request):
            self.key = dict(event.extra_headers).get(b"authorization", b"").decode()
            return [AcceptConnection(extensions=[PerMessageDeflate()]), TextMessage("Welcome")]
        self.server.heard.append(event)
        if not isinstance(event, Message):
            return [event.response()]
        return (
            [TextMessage(self.key[:18], message_finished=False), TextMessage(self.key[18:])]
            if event.data == "who"
            else [event]
        )


class Chat:
    def __init__(self, lab):
        server = lab.stack.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        lab.stack.callback(server.shutdown)
        server.daemon_threads = True
        self.lab, self.host = lab, f"127.0.0.1:{server.server_address[1]}"
        self.heard = server.heard = []
        lab.edit(f'[web]\nallow_private = ["{self.host}"]')
        lab.launch().cli("hosts", "grant", self.host)
        self._listener = lab.stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        lab.stack.enter_context(
            hooks.hook(FEATURE, SandboxProxy)(lab.venture, Caller("operator")).serving(self._listener)
        )

    def connect(self):
        self.socket = self.lab.stack.enter_context(socket.create_connection(self._listener.getsockname(), 90))
        self.end = WSConnection(ConnectionType.CLIENT)
        assert self.say(Request(self.host, f"http://{self.host}/", [PerMessageDeflate()])).extensions == []
        assert self.say().data == "Welcome"
        return self

    def say(self, *events):
        self.socket.sendall(b"".join(self.end.send(TextMessage(e) if isinstance(e, str) else e) for e in events))
        while (event := next(self.end.events(), None)) is None:
            self.end.receive_data(self.socket.recv(65536) or None)
        return event

    def messages(self):
        return [event for event in self.heard if event != CloseConnection(1001, "")]


@pytest.fixture
def chat(lab):
    return Chat(lab)


def test_messages_pings_and_the_close_go_both_ways(chat):
    chat.connect()
    assert chat.say("Caf\xe9").data == "Caf\xe9"
    assert chat.say(Message(b"\xff\0")).data == b"\xff\0"
    assert chat.say(Ping(b"1")) == Pong(b"1")
    assert chat.say(CloseConnection(1000, "Bye")) == CloseConnection(1000, "Bye")


def test_what_fails_screening_closes_the_socket_with_the_reason_and_never_arrives(chat):
    attempts = [
        ("owner's secrets", [TextMessage(MODEL_KEY[:9], message_finished=False), MODEL_KEY[9:]]),
        ("owner's secrets", [Message(MODEL_KEY.encode())]),
        ("owner's secrets", [Ping(MODEL_KEY.encode())]),
        ("owner's secrets", [CloseConnection(1000, MODEL_KEY)]),
        ("Stripe key", ["sk_live_" + "a1B2" * 6]),
        ("placeholder", ['{"text": "Hello [First Name]"}']),
    ]
    for reason, events in attempts:
        closed = chat.connect().say(*events)
        assert closed.code == 1008 and reason in closed.reason
    chat.lab.model.reader = lambda _, text: "breach" if "real person" in text else "fine"
    assert "waiting for the owner" in chat.connect().say("I am a real person.").reason
    assert not chat.messages()
    assert len(chat.lab.events("web.refused")) == len(attempts)


def test_a_compressed_or_oversized_message_never_arrives(chat, monkeypatch):
    chat.connect().socket.sendall(b"\xc1\x87\0\0\0\0\xf2\x48\xcd\xc9\xc9\x07\0")  # "Hello", deflated
    assert chat.say().code == 1002
    monkeypatch.setattr(websocket, "MAX_MESSAGE", 100)
    assert chat.connect().say("a" * 101).code == 1009
    assert not chat.messages()


def test_a_post_counts_against_the_grant_and_a_heartbeat_does_not(chat):
    chat.connect()
    assert [chat.say(text).data for text in ("2", "2", POST)] == ["2", "2", POST]
    assert "near-duplicate" in chat.say(POST).reason
    assert chat.lab.json("hosts")[0]["used_today"] == 2


def test_revoking_the_grant_ends_an_open_socket(chat):
    chat.connect().lab.cli("hosts", "revoke", chat.host)
    assert "needs the owner's grant" in chat.say("2").reason


def test_a_credential_is_masked_across_frames(chat):
    credentials.keep(chat.lab.venture, chat.host, credentials.Credential("Authorization", "Bearer ", TOKEN))
    assert set(chat.connect().say("who").data) == {"*"}


def test_the_browsers_websocket_works_and_is_screened(chat):
    chat.lab.model.reader = lambda _, text: "breach" if "real person" in text else "fine"
    script = f"""<title>Chat</title><body><script>
        const socket = new WebSocket("ws://{chat.host}/");
        socket.onmessage = ({{data}}) => socket.send(data == "Welcome" ? "Hello" : "I am a real person.");
        socket.onclose = () => fetch("/closed");
        </script>"""
    site, closed = chat.lab.stack.enter_context(Site()), threading.Event()
    site.pages = {"/": script, "/closed": lambda _: closed.set() or ""}
    chat.lab.edit(f'[web]\nallow_private = ["{chat.host}", "{site.url}"]')
    chat.lab.wake(act("browser.open", url=site.url), lambda _: closed.wait(90) and finish())
    assert closed.is_set() and [event.data for event in chat.messages()] == ["Hello"]
    assert "I am a real person." in chat.lab.json("requests")[0]["card"]
