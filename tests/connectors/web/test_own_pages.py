from tests.lab import act, finish

PAGE = """<link rel=stylesheet href=/style.css><img src=gone.png><script src=/gone.js></script><p>Hello
<script>console.error("No stock"); missing()</script>"""


def test_the_agent_is_told_what_is_wrong_with_its_own_page(lab):
    lab.edit("[models.main]\nvision = true")
    (site := lab.root / "workspace/site").mkdir()
    (site / "index.html").write_text(PAGE)
    (site / "style.css").write_text("p { width: 2000px }")
    (site / "good.html").write_text("<meta name=viewport content='width=device-width'><p>Fine")
    opens = (act("browser.open", url=url, phone=True) for url in ("site/none.html", "site", "site/good.html"))
    lab.wake(*opens, act("browser.screenshot"), finish())
    none, bad, good, picture = (lab.venture.log.body(event.body) for event in lab.events("tool.finished"))
    for problem in ("missing is not defined", "No stock", "gone.png (404)", "gone.js (404)", "screen of 390"):
        assert problem in bad
    assert "style.css" not in bad and "Fine" in good and "problems" not in good
    assert "There is no file" in none and picture.startswith("A screenshot")
