from urllib.parse import urlsplit

from solvent.core.errors import SolventError
from solvent.rehearsal.services.front import free_port
from solvent.storefront import caddy, reach
from tests.ops.service.test_service import system  # noqa: F401
from tests.storefront.caddy import Caddy
from tests.storefront.shop import DOMAIN, Shop
from tests.storefront.test_apps import APP, RUN


def test_caddy_gets_certificates_for_real_sites_only_and_passes_on_nothing_else(shop, tmp_path):
    shop.deploy({"app.py": APP}, run=RUN)
    front = Caddy(shop, tmp_path / "caddy")
    seen = front.request("GET", "/headers", headers={"x-forwarded-for": "203.0.113.9"}).json()
    assert (seen["x-forwarded-for"], seen["x-forwarded-proto"]) == ("127.0.0.1", "https")
    names = (f"shop.{DOMAIN}", f"none.{DOMAIN}", f"shop--preview.{DOMAIN}", "shop.other.test", "shop.elsewhere.test")
    assert list(map(front.has_certificate_for, names)) == [True, False, False, False, False]
    assert front.request("GET", "/_solvent", headers={"host": f"127.0.0.1:{shop.port}"}).status_code == 404
    shop.running.close()
    assert "not available just now" in front.request("GET").text


def test_the_service_adds_to_the_owners_caddyfile_and_takes_its_part_back(system, lab, monkeypatch):  # noqa: F811
    shop, folder = Shop(lab), system.places.root / "etc/caddy"
    monkeypatch.setattr(reach, "CADDY_FOLDER", folder)
    folder.mkdir(parents=True)
    (folder / "Caddyfile").write_text(own := "room.elsewhere.test {\n\treverse_proxy 127.0.0.1:8642\n}\n")
    assert [check.result for check in reach.checks(shop.venture, False)] == ["pass", "warn", "n/a"]
    assert f"A record for *.{DOMAIN}" in lab.cli("service", "install").output
    text = (folder / "Caddyfile").read_text()
    assert own in text and caddy.caddyfile(text) == text and "systemctl reload-or-restart caddy" in system.calls()
    assert [check.result for check in reach.checks(shop.venture, False)] == ["pass", "pass", "n/a"]
    lab.cli("service", "uninstall")
    assert DOMAIN not in (folder / caddy.SITES).read_text()
    assert "share" not in caddy.caddyfile("# Welcome\n:80 {\n\t# Here\n\troot * /usr/share/caddy\n\tfile_server\n}\n")


def test_the_control_room_may_not_share_a_domain_with_the_sites(lab):
    def is_allowed(domain, room):
        text = f'{lab._toml("")}\nstorefront.domain = "{domain}"\nserver.public_url = "https://{room}"'
        try:
            return bool(lab.venture.parse_settings(text))
        except SolventError as error:
            assert "cookies" in str(error)
            return False

    pairs = {
        ("molt.com", "room.molt.com"): False,
        ("shop.molt.co.uk", "room.molt.co.uk"): False,
        ("shop.molt.test", "Molt.test.:8443"): False,
        ("molt.co.uk", "room.mine.co.uk"): True,
        ("molt.duckdns.org", "mine.duckdns.org"): True,
        ("molt.com", "10.0.0.7"): True,
    }
    assert {pair: is_allowed(*pair) for pair in pairs} == pairs


def test_an_address_that_does_not_lead_here_needs_the_owner(shop, monkeypatch):
    lab = shop.lab
    shop.deploy({"index.html": "Open"})
    assert shop.get("/_solvent").text == DOMAIN
    for path, kinds in (("elsewhere/", []), ("elsewhere/", ["unreachable"]), ("", [])):
        monkeypatch.setattr(reach, "_public_site", lambda _, path=path: f"http://127.0.0.1:{shop.port}/{path}")
        reach.watch(shop.venture)
        assert [need["kind"] for need in lab.json("status")["needs_you"]] == kinds


def test_connecting_says_what_is_left_to_do_and_refuses_a_port_that_is_taken(lab, monkeypatch, tmp_path):
    monkeypatch.setattr(reach, "CADDY_FOLDER", tmp_path)
    connect = ("connect", "storefront", "--domain", "https://Molt.test/", "--port")
    assert "is not free" in lab.refused(*connect, urlsplit(lab.model.url).port)
    said = lab.cli(*connect, free_port()).output
    assert "A record for *.molt.test " in said and "service install" in said
    assert {"name": "storefront", "connected": True}.items() <= next(
        it for it in lab.json("connect") if it["name"] == "storefront"
    ).items()
