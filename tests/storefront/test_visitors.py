from solvent.storefront import pages, visitors
from tests.lab import eventually


def test_people_are_counted_once_and_machines_not_at_all(shop):
    shop.deploy({"index.html": "<h1>Molt</h1>"})
    for agent in ("", "curl/8", "Mozilla/5.0 (compatible; bingbot/2.0)", "Mozilla/5.0 HeadlessChrome/140"):
        shop.get(headers={"user-agent": agent})
    shop.get("/missing")
    for address in ("192.0.2.1", "192.0.2.1", "192.0.2.2"):
        page = shop.get(headers={"x-forwarded-for": address, "referer": "https://www.forum.example/t?u=eva"})
    assert "set-cookie" not in page.headers
    eventually(lambda: visitors.top(shop.venture, "shop", "page") == {"/": 3})
    assert pages.site(shop.venture, "shop")["tops"]["Came from"] == {"forum.example": 2}
    assert "shop 2 visitors" in visitors.brief(shop.venture, shop.venture.settings.lead)
    assert '"visitors": 2' in str(shop.lab.cli("sites", "--json").stdout)
