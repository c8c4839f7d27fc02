from solvent.gate import needs, news
from solvent.storefront import form_reading, forms, pages
from solvent.venture import people


def test_a_form_is_stored_before_it_is_acknowledged_and_reaches_the_agent(shop):
    shop.deploy({"index.html": "<h1>Molt</h1>"})
    venture, fields = shop.venture, {"почта": "Eva@firma.example", "вопрос": "Сколько стоит?"}
    assert [shop.post("/_form", data=fields).status_code for _ in range(11)] == [200] * 10 + [429]
    other = {"x-forwarded-for": "192.0.2.7"}
    assert shop.post("/_form", files={"note": (None, "Hello")}, headers=other).status_code == 200
    assert shop.post("/_form", files={"cv": ("cv.txt", b"x")}, headers=other).status_code == 415
    assert shop.post("/_form", data={"note": " "}, headers=other).status_code == 400
    assert forms.total(venture, "shop") == 2
    assert "Сколько стоит?" in people.messages(venture, "eva@firma.example", 5)[0].text
    form_reading.read_new(venture)
    assert len(forms.in_state(venture, "given")) == 2
    shop.post("/_form", data={"note": "Please unsubscribe me"}, headers=other)
    form_reading.read_new(venture)
    assert "held_forms" in str(needs.current(venture))
    pages.release(venture, forms.in_state(venture, "held")[0].id)
    assert "held_forms" not in str(needs.current(venture))
    told = [venture.log.body(it.body) for it in news.after(venture, venture.settings.lead, 0)]
    assert any("<untrusted>" in text and "Сколько стоит?" in text for text in told)
    erased = shop.lab.cli("erase", "eva@firma.example", input="y\n")
    assert erased.exit_code == 0, erased.output
    assert not any("Сколько" in forms.text_of(venture, it) for it in forms.in_state(venture, "given"))
