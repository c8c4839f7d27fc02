"""Whatever a program writes to the proxy. These rules refuse everything, so nothing is contacted."""

import gzip
import socket
from urllib.parse import urlsplit

from hypothesis import given
from hypothesis import strategies as st

from solvent.sandbox.proxy import connection, rules
from solvent.sandbox.proxy.rules import Refusal
from solvent.sandbox.proxy.upstream import Upstream


def joined(*pieces, most):
    return st.lists(st.sampled_from(pieces) | st.binary(max_size=1), max_size=most).map(b"".join)


TARGETS = st.tuples(
    st.sampled_from([b"http://", b"http://a.test", b"HTTP://A.test.", b"a.test:443", b"/", b"http://xn--"]),
    joined(b"a.test", b"/", b"..", b"%2e", b"[", b"]", b"::1", b":", b"80", b"-1", b"@", b"?", b"#", b"\\", most=5),
).map(b"".join)
HEADERS = st.sampled_from(
    [
        *(b"Host: a.test", b"Host: [", b"Host: \xe9", b"Host: xn--a", b"Content-Length: 3", b"Expect: 100-continue"),
        *(b"Transfer-Encoding: chunked", b"Upgrade: websocket", b"Connection: close", b"X-Note: \xff"),
    ]
)
REQUESTS = st.builds(
    lambda method, target, version, headers, body: b"\r\n".join(
        [b"%b %b HTTP/%b" % (method, target, version), *headers, b"", body]
    ),
    st.sampled_from([b"GET", b"POST", b"HEAD", b"CONNECT"]),
    TARGETS,
    st.sampled_from([b"1.0", b"1.1"]),
    st.lists(HEADERS, max_size=3),
    st.sampled_from([b"", b"abc", b"3\r\nabc\r\n0\r\n\r\n"]),
)


class Refusing:
    allowed_private = ()

    def judge(self, request):
        parts = urlsplit(request.url)
        assert parts.scheme in ("http", "https") and parts.netloc == parts.netloc.lower() and "@" not in parts.netloc
        assert request.host and ".." not in parts.path.split("/")
        assert request.is_write or (request.method in ("GET", "HEAD") and not request.body)
        return Refusal("No.")


def test_any_request_is_judged_in_one_spelling_or_turned_away(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener, Upstream(tmp_path, Refusing(), None, None) as upstream:

        @given(st.lists(REQUESTS, min_size=1, max_size=2).map(b"".join))
        def check(data):
            with socket.create_connection(listener.getsockname()) as client:
                client.sendall(data)
                client.shutdown(socket.SHUT_WR)
                connection.serve(listener.accept()[0], upstream)
                assert client.recv(9) == b"HTTP/1.1 "

        check()


def packet(line):
    return b"%04x%b" % (len(line) + 4, line)


FETCH = [packet(b"command=fetch\n"), b"0001", packet(b"want " + b"a1" * 20 + b"\n"), packet(b"done\n"), b"0000"]


@given(st.lists(st.sampled_from(FETCH), min_size=1), st.integers(0, 9), st.binary(max_size=8), st.booleans())
def test_a_git_fetch_is_a_read_until_anything_else_is_put_in_it(packets, at, other, packed):
    def is_write(body):
        headers = {"content-type": "application/x-git-upload-pack-request"} | (
            {"content-encoding": "gzip"} if packed else {}
        )
        return rules.is_write(
            "POST", "https://a.test/git-upload-pack", headers, gzip.compress(body) if packed else body
        )

    assert not is_write(b"".join(packets))
    for foreign in (other + b"text=hello", packet(other + b" hello there"), b"-001", b" 0_0"):
        assert is_write(b"".join([*packets[:at], foreign, *packets[at:]]))
