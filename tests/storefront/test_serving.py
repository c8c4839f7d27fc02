import json

from solvent.sandbox import processes
from tests.lab import eventually
from tests.storefront.shop import DOMAIN, Shop
from tests.storefront.test_apps import APP, RUN

FILES = {
    "index.html": "<h1>Tidy files</h1>",
    "prices.html": "<p>Nine pounds</p>",
    "help/index.html": "<p>Help</p>",
    "café menu.txt": "thé",
    "film.mp4": bytes(range(256)) * 4000,
    ".env": "A=1",
}
HOST = f"Host: shop.{DOMAIN}\r\n"


def test_a_site_is_served_from_its_frozen_files_until_it_is_taken_down(shop):
    lab = shop.lab
    assert shop.get().status_code == 404
    assert f"https://shop.{DOMAIN}/ and it is live" in shop.deploy(FILES).text
    shop.write({"index.html": "<h1>Tidier files</h1>"})
    assert shop.get().text == FILES["index.html"] and shop.get().headers["content-type"] == "text/html; charset=utf-8"
    assert shop.get("/prices").text == FILES["prices.html"] and shop.get("/café menu.txt").text == "thé"
    assert shop.get("/help?a=1").headers["location"] == "/help/?a=1" and shop.get("/help/").text == "<p>Help</p>"
    assert shop.get(headers={"if-none-match": shop.get().headers["etag"]}).status_code == 304
    film = FILES["film.mp4"]
    for wanted, part in {"0-1": film[:2], "1000-": film[1000:], "-5": film[-5:], "9-8": b"", "-": film}.items():
        assert shop.get("/film.mp4", headers={"range": f"bytes={wanted}"}).content == part
    assert shop.request("HEAD", "/film.mp4").headers["content-length"] == str(len(film))
    assert [site["name"] for site in lab.json("sites")["sites"]] == ["shop"]

    assert shop.deploy({}).state == "done" and shop.get().text == "<h1>Tidier files</h1>"
    lab.stop()
    assert shop.get().status_code == 200
    lab.cli("sites", "remove", "shop")
    assert shop.get().status_code == 404


def test_tricks_are_refused(shop):
    shop.deploy(FILES)
    paths = {"/../solvent.toml": 400, "/%2e%2e/.env": 400, "/a%00": 400, "/..%5c.env": 400, "/.env": 404}
    paths |= {"//etc/passwd": 404, "//help": 404, "/api/status": 404, f"http://shop.{DOMAIN}/": 400}
    assert {path: shop.raw(f"GET {path} HTTP/1.1\r\n{HOST}\r\n") for path in paths} == paths
    hosts = {f"SHOP.{DOMAIN}.:443": 200, DOMAIN: 404, f"a.shop.{DOMAIN}": 404, f"shop.{DOMAIN}.other.test": 404}
    hosts |= {f"127.0.0.1:{shop.port}": 404, f"x\r\nX-Forwarded-Host: shop.{DOMAIN}": 404, f"x\r\n{HOST[:-2]}": 400}
    assert {host: shop.raw(f"GET / HTTP/1.1\r\nHost: {host}\r\n\r\n") for host in hosts} == hosts
    assert shop.raw(f"POST / HTTP/1.1\r\n{HOST}Content-Length: 99999999999\r\n\r\n") == 405
    assert shop.raw(f"GET / HTTP/1.1\r\n{HOST}Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n") == 400
    assert shop.raw(f"GET / HTTP/1.1\r\n{HOST}A: {'a' * 40_000}") == 400
    asked = {name: shop.client.get(f"/_solvent?domain={name}.{DOMAIN}").status_code for name in ("shop", "other")}
    assert asked == {"shop": 200, "other": 404}


def test_run_serves_past_slow_clients_and_leaves_nothing_when_it_is_killed(make_lab):
    lab = make_lab('[agents.operator]\nschedule = "events"', real_time=True)
    shop = Shop(lab)
    assert "once the owner's `solvent run` is up" in shop.deploy({"app.py": APP}, run=RUN).text
    daemon = lab.spawn("run", "--port", 0, "--json", "--no-worker")
    room = json.loads(daemon.stdout.readline())["url"].removeprefix("http://")
    slow = [shop.wait().connect() for _ in range(50)]
    slow[0].sendall(b"GET / HTTP/1.1\r\n")
    assert shop.post("/", content="kept").status_code == 204
    assert shop.client.get("/api/status", headers={"host": room}).status_code == 404
    assert {connection.recv(1) for connection in slow} == {b""}

    daemon.kill(), daemon.wait()
    eventually(lambda: not any(map(processes._alive, lab.venture.folder.sandboxes.iterdir())))
    lab.spawn("run", "--port", 0, "--no-worker")
    assert shop.wait().get().text == "one:kept"
