import base64
import gzip
import io
import json
import os
import socket
import subprocess
import sys
import tarfile
import threading
import zipfile

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvent.rehearsal.services.server import Fault, Response
from solvent.sandbox.addresses import AddressRefused
from solvent.sandbox.proxy.credential_mask import Mask
from solvent.sandbox.proxy.rules import Pass, is_write
from solvent.sandbox.transport import PublicTransport

TOKEN = "tok_Zx81/qq+7HhT0aa"


@pytest.mark.parametrize("certified_as", ["127.0.0.1", None])
def test_curl_reads_unchanged_and_each_fetch_is_recorded(online, web, certified_as):
    site = web.site(certified_as)
    site.pages = {"/old": Response(302, headers={"Location": "/new?a=%20b"}), "/new": "hello"}
    assert online.run(f"curl -sSL {site.url}/old").output == "hello"
    assert web.records == [("GET", f"{site.url}/old", 302, 0), ("GET", f"{site.url}/new?a=%20b", 200, 5)]
    assert "Content-Length: 5" in online.run(f"curl -sSI {site.url}/new").output


def test_idle_connections_make_room_for_new_ones(online, web, monkeypatch):
    monkeypatch.setattr("solvent.sandbox.proxy.upstream.MAX_CONNECTIONS", 4)
    site = web.site()
    site.pages["/"] = "x"
    assert online.run(f"curl --no-progress-meter -Z --parallel-immediate '{site.url}/?[1-12]'", 20).output == "x" * 12


def test_a_large_download_arrives_intact(online, web, venture):
    site, data = web.site(), os.urandom(5_000_000)
    site.pages["/big"] = Response(200, data)
    assert online.run(f"curl -sSO {site.url}/big").exit_code == 0
    assert (venture.workspace / "big").read_bytes() == data


@pytest.mark.parametrize(
    "how",
    ["-d a=1", "-X DELETE", "-X GET -d a=1", "-H 'X-HTTP-Method-Override: PUT'", "-H 'Upgrade: websocket'", "-X get"],
)
def test_a_write_is_refused_with_the_way_to_ask_and_never_arrives(online, web, how):
    site = web.site()
    assert "Ask with request.host" in online.run(f"curl -sS {how} {site.url}/").output
    assert not site.requests and not web.records


def test_a_granted_write_is_judged_whole_and_sent_once(online, web):
    site, web.writes_granted = web.site(), True
    site.pages["/"] = lambda request: str(len(request.body))
    upload = f"head -c 2000000 /dev/zero | curl -sS -T - {site.url}/"
    assert online.run(upload).output == "2000000"
    assert web.judged[0].body == bytes(2_000_000)
    site.faults.append(Fault("hang up", after_effect=True))
    assert "gave no usable answer" in online.run(f"curl -sS -d a=1 {site.url}/").output
    assert len(site.requests) == 2 and web.records[-1] == ("POST", f"{site.url}/", 0, 0)


def test_a_body_past_the_limit_is_refused(online, web):
    site, web.writes_granted = web.site(), True
    assert online.run(f"head -c 34000000 /dev/zero | curl -fsS -T - {site.url}/").exit_code != 0
    assert not site.requests


def test_a_private_address_is_refused_unless_listed(venture, web):
    listed, unlisted = web.site(), web.site()
    listed.pages["/"] = Response(302, headers={"Location": unlisted.url})
    web.allowed_private = [listed.url.removeprefix("https://")]
    with venture.sandbox(proxy=web.proxy) as box:
        assert "private or local address" in box.run(f"curl -sSL {listed.url}").output
    client = httpx2.Client(transport=PublicTransport(web.allowed_private, web.trust), follow_redirects=True)
    with client, pytest.raises(AddressRefused):
        client.get(listed.url)
    assert len(listed.requests) == 2 and not unlisted.requests


def test_a_name_is_resolved_once_and_judged_by_its_address(web, monkeypatch):
    site = web.site("shop.test")
    site.pages["/"] = "hello"
    real, asked = socket.getaddrinfo, []

    def resolve(host, *rest, **options):
        asked.append(host)
        return real("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    url = site.url.replace("127.0.0.1", "shop.test")
    with httpx2.Client(transport=PublicTransport(["shop.test"], web.trust)) as client:
        assert client.get(url).text == "hello"
    assert asked.count("shop.test") == 1
    with httpx2.Client(transport=PublicTransport([], web.trust)) as client, pytest.raises(AddressRefused):
        client.get(url)


def test_the_real_sites_certificate_is_verified_even_for_curl_k(online, web):
    site = web.site("other.test")
    assert "certificate" in online.run(f"curl -sSk {site.url}").output
    assert not site.requests


def test_the_systems_certificates_are_trusted_by_default(web, tmp_path, monkeypatch):
    site = web.site()
    with httpx2.Client(transport=PublicTransport(web.allowed_private)) as client, pytest.raises(httpx2.ConnectError):
        client.get(site.url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "sites.pem"))
    with httpx2.Client(transport=PublicTransport(web.allowed_private)) as client:
        assert client.get(site.url).status_code == 404


def test_the_host_header_must_name_the_site_connected_to(online, web):
    site = web.site()
    assert "Host header" in online.run(f"curl -sS -H 'Host: other.test' {site.url}").output
    assert "Host header" in online.run(f"curl -sS --request-target https://other.test/ {site.url}").output
    assert not site.requests and not web.judged


def test_the_rules_see_one_spelling_of_a_url(online, web):
    online.run("curl -s --path-as-is 'https://SHOP.test.:443/a/../admin?x=1'")
    assert [request.url for request in web.judged] == ["https://shop.test/admin?x=1"]


def test_what_is_not_http_goes_nowhere(online, web):
    ran = online.run(r"exec 3<>/dev/tcp/127.0.0.1/3128; printf 'CONNECT mail.test:25 HTTP/1.0\r\n\r\n' >&3;"
                     r"read -r <&3; printf 'EHLO me\r\n\r\n' >&3; cat <&3")  # fmt: skip
    assert "only well-formed HTTP" in ran.output and not web.judged


def test_a_credential_reaches_the_site_and_never_the_sandbox(online, web):
    site = web.site()
    web.terms = Pass({"Authorization": f"Bearer {TOKEN}"})

    def echo(request):
        sent = request.headers["authorization"]
        return Response(200, f"{sent} {base64.b64encode(sent.encode()).decode()}".encode(), {"X-Seen": sent})

    site.pages = {"/": echo, "/packed": Response(200, gzip.compress(TOKEN.encode()), {"Content-Encoding": "gzip"})}
    output = online.run(f"curl -sSi --compressed -r 0-9 -H 'Authorization: mine' {site.url}").output
    assert "X-Seen: ******" in output and TOKEN[:8] not in output and "dG9r" not in output
    sent = site.requests[0].headers
    assert (sent["authorization"], sent["accept-encoding"], "range" in sent) == (f"Bearer {TOKEN}", "identity", False)
    assert "cannot be checked" in online.run(f"curl -sS --compressed {site.url}/packed").output


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=40), st.binary(max_size=40), st.integers(1, 30))
def test_a_secret_is_masked_however_the_stream_is_cut(before, after, size):
    data, mask = before + b" " + TOKEN.encode() + b" " + after, Mask([TOKEN])
    passed = b"".join(mask.feed(data[at : at + size]) for at in range(0, len(data), size)) + mask.flush()
    assert passed == before + b" " + b"*" * len(TOKEN) + b" " + after


def test_the_authoritys_key_stays_outside(online, venture):
    assert (venture.folder / ".solvent/proxy/authority.pem").stat().st_mode & 0o077 == 0
    bundle = online.run("cat $SSL_CERT_FILE /etc/chromium/policies/managed/*").output
    assert "BEGIN CERTIFICATE" in bundle and "PRIVATE" not in bundle


def test_a_request_still_waiting_when_the_shift_ends_is_recorded(venture, web):
    site, release, web.writes_granted = web.site(), threading.Event(), True
    site.pages["/"] = lambda _: (venture.workspace / "arrived").touch() or (release.wait() and "late")
    with venture.sandbox(proxy=web.proxy) as box:
        box.run(f"curl -d a=1 {site.url} & until test -e arrived; do sleep 0.01; done")
    release.set()
    assert web.records == [("POST", f"{site.url}/", 0, 0)]


def test_pip_installs_unchanged(online, web):
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("tiny.py", "print('installed')")
        archive.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        archive.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("tiny-1.dist-info/RECORD", "")
    site, name = web.site(), "tiny-1-py3-none-any.whl"
    site.pages = {"/tiny/": f"<!DOCTYPE html><a href='/{name}'>{name}</a>", f"/{name}": Response(200, wheel.getvalue())}
    assert online.run(f"python3 -m pip -q install -i {site.url} tiny && python3 -m tiny").output == "installed\n"


def test_npm_installs_unchanged(online, web):
    package = io.BytesIO()
    with tarfile.open(fileobj=package, mode="w:gz") as archive:
        for name, text in {"package.json": '{"name":"tiny","version":"1.0.0"}', "index.js": "console.log(7)"}.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    site = web.site()
    version = {"name": "tiny", "version": "1.0.0", "dist": {"tarball": f"{site.url}/tiny.tgz"}}
    listing = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    site.pages = {"/tiny": Response.json(listing), "/tiny.tgz": Response(200, package.getvalue())}
    install = f"NODE_NO_WARNINGS=1 npm install -s --registry {site.url} tiny"  # Node 18 warns of TLS to an address
    assert online.run(f"{install} && node -r tiny -e ''").output == "7\n"
    assert not any(request.is_write for request in web.judged)


@pytest.mark.parametrize("options", ["", "-c protocol.version=0", "--depth 1"])
def test_git_clone_is_a_read_and_git_push_is_not(online, web, tmp_path, options):
    script = "git init -q r; cd r; echo hi >a; git add a; git -c user.name=a -c user.email=a@b.test commit -qm a"
    subprocess.run(["bash", "-ec", f"{script}; git config http.receivepack true"], cwd=tmp_path, check=True)

    def backend(request):
        env = {
            "GIT_PROJECT_ROOT": str(tmp_path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "PATH_INFO": request.path,
            "QUERY_STRING": "&".join(map("=".join, request.query.items())),
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.headers.get("content-type", ""),
        }
        answer = subprocess.run(["git", "http-backend"], input=request.body, env=env, capture_output=True, check=True)
        head, _, body = answer.stdout.partition(b"\r\n\r\n")
        return Response(200, body, dict(line.split(": ") for line in head.decode().splitlines()))

    site = web.site()
    site.pages = dict.fromkeys(["/r/info/refs", "/r/git-upload-pack", "/r/git-receive-pack"], backend)
    assert online.run(f"git clone -q {options} {site.url}/r && cat r/a").output == "hi\n"
    assert "403" in online.run("cd r && git commit -qm b --allow-empty && git push origin HEAD:new").output
    assert "/r/git-receive-pack" not in [request.path for request in site.requests]


def test_a_post_dressed_as_a_git_fetch_is_a_write():
    url, headers = (
        "https://shop.test/contact/git-upload-pack",
        {"content-type": "application/x-git-upload-pack-request"},
    )
    fetch, packed = b"0012command=fetch\n00010009done\n0000", {**headers, "content-encoding": "gzip"}
    assert not is_write("POST", url, headers, fetch)
    assert not is_write("POST", url, packed, gzip.compress(fetch))
    for body in (b"", b"message=hello", b"0011message=hello", fetch + b"more", b"-001", json.dumps({"a": 1}).encode()):
        assert is_write("POST", url, headers, body)
    assert is_write("POST", url, packed, gzip.compress(fetch) + b"more")
    assert is_write("POST", f"{url}?message=hello", headers, fetch)
    assert is_write("GET", "https://shop.test/item?_method=DELETE", {}, b"")


def test_a_shift_that_stays_offline_loads_no_network_library(venture, web):
    web.proxy.files()
    script = f"""
import sys, types
from pathlib import Path
from solvent.core.settings.sandbox import SandboxSettings
from solvent.sandbox.box import Sandbox
from solvent.sandbox.proxy.server import Proxy
here = Path({str(venture.folder)!r})
proxy = Proxy(here / ".solvent/proxy", types.SimpleNamespace(allowed_private=()))
folders = dict(workspace=here / "workspace", home=here / "home", registry=here / "registry")
with Sandbox(**folders, settings=SandboxSettings(), stopped=bool, proxy=proxy) as box:
    print(box.run("true").exit_code, {{"cryptography", "h11", "httpx2"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0 set()\n"
