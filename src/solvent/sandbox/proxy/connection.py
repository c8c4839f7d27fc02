"""One connection from the sandbox. Each request is parsed, judged and written afresh: no bytes pass unread."""

import socket
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from http.client import responses

import h11
import httpcore2
import httpx2

from solvent.core.errors import SolventError
from solvent.sandbox.addresses import AddressRefused
from solvent.sandbox.proxy import prose, rules
from solvent.sandbox.proxy.credential_mask import Mask
from solvent.sandbox.proxy.rules import ProxiedRequest, Refusal
from solvent.sandbox.proxy.upstream import Exchange, Upstream
from solvent.sandbox.transport import plain_url

MAX_BODY = 32 << 20
_SMALL_BODY = 256 << 10
_IDLE_S = 30
_GLANCE_S = 0.25
_TIMEOUTS = {"connect": 15, "read": 120, "write": 120, "pool": 15}
_TLS_HANDSHAKE = b"\x16"
_HOP_BY_HOP = {
    *("connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection"),
    *("te", "trailer", "transfer-encoding", "upgrade", "http2-settings", "expect", "alt-svc"),
    "sec-websocket-extensions",  # Without it neither side compresses its messages.
}
# With these, a credential could come back compressed or in pieces, where the mask would miss it.
_HIDES_ECHO = {"accept-encoding", "range", "if-range"}


class _Refused(Exception):
    def __init__(self, status: int, text: str) -> None:
        self.status = status
        self.text = text


def serve(client: socket.socket, upstream: Upstream) -> None:
    connection = _Connection(client, upstream)
    try:
        with suppress(OSError):  # The program hung up or fell silent, so nobody is left to tell.
            connection.serve()
    finally:
        connection.socket.close()


class _Connection:
    def __init__(self, client: socket.socket, upstream: Upstream) -> None:
        self.socket = client
        self._upstream = upstream
        self._http = h11.Connection(h11.SERVER)
        self._tunnel: httpx2.URL | None = None
        self._method = b""

    def serve(self) -> None:
        self.socket.settimeout(_IDLE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            while isinstance(head := self._next_event(), h11.Request):
                self._method = head.method
                if head.method == b"CONNECT":
                    self._open_tunnel(head)
                    continue
                self._answer(head)
                if self._http.states != {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}:
                    return
                self._http.start_next_cycle()
                if not self._http.trailing_data[0]:
                    self._http.receive_data(self._await_more())
        except _Refused as refused:
            self._refuse(refused.status, refused.text)
        except h11.RemoteProtocolError as error:
            self._refuse(error.error_status_hint, "The proxy carries only well-formed HTTP/1.1 and HTTPS.")

    def _await_more(self) -> bytes:
        """The start of another request. An idle connection gives up its slot when others are waiting for one."""
        self.socket.settimeout(_GLANCE_S)
        try:
            for _ in range(int(_IDLE_S / _GLANCE_S)):
                with suppress(TimeoutError):
                    return self.socket.recv(65536)
                if self._upstream.crowded:
                    break
            return b""
        finally:
            self.socket.settimeout(_IDLE_S)

    def _open_tunnel(self, head: h11.Request) -> None:
        """Answers a CONNECT without contacting the site: the requests inside are judged one by one."""
        target = head.target.decode("latin-1")
        if self._tunnel or not isinstance(self._next_event(), h11.EndOfMessage):
            raise _Refused(400, "A tunnel must be opened first and alone.")
        host = _parse(f"https://{target}").raw_host.decode()
        self._send(h11.Response(status_code=200, headers=[], reason="Connection established"))
        secure = self.socket.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE
        if secure:
            self.socket = self._upstream.server_context(host).wrap_socket(self.socket, server_side=True)
        self._tunnel = _parse(f"{'https' if secure else 'http'}://{target}")
        self._http = h11.Connection(h11.SERVER)

    def _answer(self, head: h11.Request) -> None:
        sent = httpx2.Headers(list(head.headers), encoding="latin-1")
        url = self._url(head.target.decode("latin-1"), sent.get("host"))
        headers = {name: value for name, value in sent.items() if name not in _HOP_BY_HOP}
        if "websocket" in sent.get("upgrade", "").lower():
            headers |= {"connection": "Upgrade", "upgrade": "websocket"}
        if (came_from := headers.get("referer", "")).startswith(f"{_origin(url)}/") and prose.found(came_from, {}):
            headers["referer"] = f"{_origin(url)}/"  # or each picture on a form's next page would send it again
        with ExitStack() as held:
            body = self._body(held)
            method = head.method.decode()
            request = ProxiedRequest(method, str(url), headers, body, rules.is_write(method, str(url), headers, body))
            exchange = self._upstream.judge(request)
            if isinstance(exchange, Refusal):
                raise _Refused(exchange.status, exchange.text)
            held.callback(self._upstream.record, exchange)
            self._forward(url, exchange)

    def _url(self, target: str, host: str | None) -> httpx2.URL:
        tunnel = self._tunnel
        url = _parse(f"{_origin(tunnel)}{target}" if tunnel and target.startswith("/") else target)
        # Otherwise a grant for one site would serve for any other behind the same CDN.
        named = _parse(f"{url.scheme}://{host}") if host else url
        if _origin(named) != _origin(url) or (tunnel and _origin(tunnel) != _origin(url)):
            raise _Refused(421, "The Host header must name the site that was connected to.")
        return url

    def _body(self, held: ExitStack) -> bytes:
        if self._http.they_are_waiting_for_100_continue:
            self._send(h11.InformationalResponse(status_code=100, headers=[]))
        body = bytearray()
        while isinstance(event := self._next_event(), h11.Data):
            if len(body) <= _SMALL_BODY < len(body) + len(event.data):
                held.enter_context(self._upstream.large_bodies)
            body += event.data
            if len(body) > MAX_BODY:
                raise _Refused(413, f"A request may carry at most {MAX_BODY >> 20} MB.")
        return bytes(body)

    def _forward(self, url: httpx2.URL, exchange: Exchange) -> None:
        request, terms = exchange.request, exchange.terms
        mask = Mask([*terms.secrets, *terms.extra_headers.values()])
        dropped = {"host", "content-length", *(_HIDES_ECHO if mask else ())}
        headers = {name: value.encode("latin-1") for name, value in request.headers.items() if name not in dropped}
        headers |= {"accept-encoding": b"identity"} if mask else {}
        headers |= {name.lower(): value.encode() for name, value in terms.extra_headers.items()}

        def trace(step: str, _: object) -> None:
            if step.endswith("send_request_headers.started"):
                try:
                    self._upstream.before_sending(exchange)
                except SolventError as error:
                    exchange.status = 403
                    raise _Refused(403, str(error)) from error

        outgoing = httpx2.Request(
            request.method,
            url,
            headers=[(name.title().encode(), value) for name, value in headers.items()],
            content=request.body,
            extensions={"timeout": _TIMEOUTS, "trace": trace},
        )
        try:
            response = self._upstream.transport.handle_request(outgoing)
            try:
                exchange.status = response.status_code
                self._relay(response, exchange, mask)
            finally:
                response.close()
        except AddressRefused as error:
            exchange.status = 403
            raise _Refused(403, str(error)) from error
        except (httpx2.TransportError, h11.LocalProtocolError) as error:
            # A protocol error quotes the bytes at fault, which could be part of a credential.
            why = error if isinstance(error, httpx2.ConnectError) or not mask else type(error).__name__
            status = 504 if isinstance(error, httpx2.TimeoutException) else 502
            raise _Refused(status, f"{url.host} gave no usable answer: {why}") from error

    def _relay(self, response: httpx2.Response, exchange: Exchange, mask: Mask) -> None:
        if mask and response.headers.get("content-encoding", "identity") != "identity":
            raise _Refused(502, "The site compressed its answer, so it cannot be checked for the credential.")
        dropped = _HOP_BY_HOP | ({"content-length"} if "transfer-encoding" in response.headers else set())
        dropped |= set(exchange.terms.withheld)
        headers = [
            (mask.whole(name), mask.whole(value))
            for name, value in response.headers.raw
            if name.decode().lower() not in dropped
        ]
        if response.status_code == 101:
            self._switch(headers, response.extensions["network_stream"], exchange, mask)
            return
        status = response.status_code
        # The record must be there by the time the program has its whole answer.
        promised = response.headers.get("content-length")
        if promised == "0" or status in (204, 304) or self._method == b"HEAD":
            self._upstream.record(exchange)
        self._send(h11.Response(status_code=status, headers=headers, reason=responses.get(status, "")))
        for chunk in response.iter_raw():
            exchange.size += len(chunk)
            if str(exchange.size) == promised:
                self._upstream.record(exchange)
            self._send(h11.Data(mask.feed(chunk)))
        self._upstream.record(exchange)
        self._send(h11.Data(mask.flush()), h11.EndOfMessage())

    def _switch(
        self, headers: Iterable[tuple[bytes, bytes]], site: httpcore2.NetworkStream, exchange: Exchange, mask: Mask
    ) -> None:
        from solvent.sandbox.proxy.websocket import Relay

        self._upstream.record(exchange)
        headers = [*headers, (b"Connection", b"Upgrade"), (b"Upgrade", b"websocket")]
        self._send(h11.InformationalResponse(status_code=101, headers=headers, reason="Switching Protocols"))
        Relay(self.socket, site, self._upstream, exchange.request, mask).carry(self._http.trailing_data[0])

    def _refuse(self, status: int, text: str) -> None:
        if self._http.our_state not in (h11.IDLE, h11.SEND_RESPONSE):
            return  # Part of an answer has gone. Hanging up shows that it is incomplete.
        body = f"Solvent's proxy: {text}\n".encode()
        headers = {"Content-Type": "text/plain; charset=utf-8", "Content-Length": str(len(body)), "Connection": "close"}
        self._send(h11.Response(status_code=status, headers=[*headers.items()], reason=responses.get(status, "")))
        if self._method != b"HEAD":
            self._send(h11.Data(body), h11.EndOfMessage())

    def _next_event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(self.socket.recv(65536))
        return event

    def _send(self, *events: h11.Event) -> None:
        for event in events:
            if not isinstance(event, h11.Data) or event.data:
                self.socket.sendall(self._http.send(event) or b"")


def _parse(text: str) -> httpx2.URL:
    if url := plain_url(text):
        return url
    raise _Refused(400, "That is not an http or https address.")


def _origin(url: httpx2.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"
