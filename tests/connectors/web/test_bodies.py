from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from solvent.connectors.web import write_action
from solvent.core.errors import SolventError
from solvent.sandbox.proxy.rules import ProxiedRequest

FORM = "multipart/form-data; boundary=B"
KINDS = (FORM, "multipart/form-data", "application/json", "application/x-www-form-urlencoded", "")
PIECES = (
    *(b"--B\r\n", b"\r\n--B--\r\n", b'Content-Disposition: form-data; name="a"', b'; filename="a.txt"', b"\r\n"),
    *(b"\r\nContent-Transfer-Encoding: base64", b"\r\n\r\n", b"two words", b"[", b"]", b'"', b"\\ud800", b"%ff", b"="),
)
BODIES = st.lists(st.sampled_from(PIECES) | st.binary(max_size=2), max_size=14).map(b"".join)


def test_any_body_is_screened_or_refused_with_a_reason(lab):
    @given(st.sampled_from(KINDS), st.sampled_from([b"", PIECES[0] + PIECES[2]]), BODIES)
    @example("application/json", b"", b'"half an emoji \\ud83d"')
    def check(kind, start, body):
        request = ProxiedRequest("POST", "https://forum.example/", {"content-type": kind}, start + body, True)
        with suppress(SolventError):
            args = write_action.screened(lab.venture, request)
            assert args.size == len(request.body) and args.model_dump_json()

    check()
