import re

from solvent.gate import alerts
from solvent.ops.erase import erasure
from tests.evidence.test_corrections import as_released, from_statement
from tests.evidence.test_observer import MONDAY, Published, git, journal
from tests.lab import act, finish
from tests.research.conftest import saved
from tests.research.missions.test_missions import REPORT, TOTAL, mission

__all__ = ["mission", "saved"]


def report(lab):
    lab.cli("report")
    return (lab.root / "report.html").read_text()


def everything(published):
    """Every version of every file, with the names and the commit messages."""
    return git(published.remote, "log", "--patch", "--all", "--format=fuller")


def code_of(lab, words):
    (code,) = (passage["code"] for passage in lab.json("share") if words in passage["text"])
    return code


def test_nobodys_words_are_shared_unasked(make_shop, tmp_path):
    shop = make_shop('[agents.zqagent]\nschedule = "events"\nrole = "zqrole"\n[agents.operator]\nlead = true')
    lab, published = shop.lab, Published(shop.lab, tmp_path)
    lab.venture.folder.mission.write_text("Sell zqmission.")
    lab.wake(
        act("zqaction"),
        act("claim", statement="zqclaim", evidence="file:zqfile.md"),
        act("decision", chose="zqchose", because="zqbecause", rejected="zqrejected"),
        act("request.help", question="zqquestion?"),
        finish("zqsummary", "zqnext", obstacle="zqobstacle"),
        agent="zqagent",
    )
    lab.cli("tell", "zqtold")
    lab.cli("reject", 1, "--why", "zqreason")
    lab.cli("approve", lab.act("request.purchase", amount=5, purpose="zqpurpose").id, "5")
    from_statement(lab, MONDAY, 30, "sale", "ZQPAYER, 4 Zqstreet, 20-45-77 31926819")
    alerts.notice(lab.venture, "zqkey", "zqerror")
    shop.sync()
    for key in (shop.stripe.key, "sk_live_wrong0123456789"):
        shop.use_key(key)
        lab.cli("observe")
        shared = everything(published) + report(lab)
        assert not re.search("(?i)zq|20-45-77|31926819|last read of Stripe", shared)
        shop.later(days=1)
    assert "| Sales | 30.00 USD | 30.00 USD |" in shared and "Sales could not be read" in shared
    assert all(word in journal(lab) for word in ("zqtold", "zqreason", "zqchose", "zqsummary", "zqerror"))


def test_a_day_written_by_an_earlier_version_is_not_published_as_it_stands(lab, tmp_path):
    lab.launch().cli("tell", "zqtold")
    lab.pass_time(days=2)
    as_released(lab)
    published = Published(lab, tmp_path)
    assert MONDAY in lab.json("observe")["published"] and "zqtold" in journal(lab)
    assert "zqtold" not in everything(published) and not lab.events("journal.corrected")


def test_the_owner_reads_and_chooses_and_a_changed_text_is_private_again(lab, tmp_path):
    published = Published(lab, tmp_path)
    lab.wake(act("decision", chose="<b>Audits</b> for ann@firm.example", because="Firms pay"), finish("Not chosen."))
    lab.pass_time(days=1)
    decision, purpose = code_of(lab, "Audits"), code_of(lab, "Sell something useful.")
    assert f"{decision}  private  Decision" in lab.cli("share").stdout
    for wrong in ("1-000000", "report1-000000", "9" * 30, "mission"):
        assert "No passage has the code" in lab.refused("share", decision, wrong)
    assert "Audits" not in report(lab)
    lab.cli("share", decision, purpose)
    lab.pass_time(hours=1)
    assert "&lt;b&gt;Audits" in report(lab) and "Sell something useful." in report(lab)
    assert "`Decided: <b>Audits</b>" in git(published.remote, "show", f"main:{MONDAY}.md")
    assert "Not chosen" not in report(lab) + everything(published)
    lab.cli("share", "--remove", decision)
    lab.pass_time(hours=1)
    assert "Audits" not in report(lab) + git(published.remote, "show", f"main:{MONDAY}.md")
    lab.cli("share", decision)
    lab.venture.folder.mission.write_text("Sell zqsecret.")
    erasure.erase(lab.venture, "ann@firm.example")
    assert not re.search("zqsecret|Sell something|ann@firm", report(lab))


def test_a_missions_report_is_shared_with_its_sources_once_chosen(mission):
    lab = mission()
    lab.wake(TOTAL, act("mission.report", text=REPORT), finish())
    assert "sum(bid)" not in report(lab)
    lab.cli("share", code_of(lab, "Source [query 1]"))
    assert "Report, version 1" in report(lab) and "SELECT sum(bid) FROM market" in report(lab)
