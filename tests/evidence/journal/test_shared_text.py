import re

import pytest

from solvent.gate import alerts
from solvent.ops.erase import erasure
from solvent.rehearsal.services.model import error
from tests.evidence.journal.test_corrections import as_released, from_statement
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


def test_an_account_that_the_reader_clears_is_shared_without_what_code_can_prove(lab, tmp_path):
    published = Published(lab, tmp_path)
    lab.edit('[seller]\nname = "Zqowner Zqsurname"')
    lab.model.reader = lambda question, text: "private" if "Zqstranger" in text else "public"
    lab.launch().cli("tell", "Keep the zqprice low until the spring is over")
    details = "zq@firm.example, https://zq.example/a, +44 20 7946 0018, GB29 NWBK 6016 1331 9268 19 and cus_Zq81x"
    lab.wake(
        act("decision", chose="Audits at $40 from 2027-03-02", because=f"Zqowner Zqsurname knows {details}"),
        act("decision", chose="Ring Zqstranger", because="Why not"),
        finish("Told to keep the zqprice low until the spring."),
    )
    lab.pass_time(days=1, hours=2)
    shared = everything(published), report(lab)
    for text in shared:
        assert "Audits at $40 from 2027-03-02" in text
        assert not re.search("(?i)zq|7946|NWBK|9268", text)
    assert len(lab.model.read) == len(set(lab.model.read)) == 2

    (reading,) = (it["id"] for it in lab.json("readings") if "Audits" in it["text"])
    for answer in ("private", "public"):
        lab.cli("readings", reading, answer)
        lab.cli("observe")
        page = git(published.remote, "show", f"main:{MONDAY}.md")
        assert ("Audits" in page) == ("Audits" in report(lab)) == (answer == "public")
    lab.cli("share", "--remove", code_of(lab, "Audits"))
    lab.cli("observe")
    assert "Audits" not in git(published.remote, "show", f"main:{MONDAY}.md") + report(lab)


@pytest.mark.parametrize("reply", ["unsure", "Publish it!", error(500, "Broken.")])
def test_in_doubt_an_account_stays_out_and_the_report_is_still_written(lab, reply):
    lab.wake(finish("zqsummary"))
    lab.model.reader = lambda question, text: reply
    assert "zqsummary" not in report(lab)
    assert lab.model.read


def test_accounts_can_be_kept_out_altogether(lab):
    lab.edit("[journal]\nagent_accounts = false")
    lab.model.reader = lambda question, text: "public"
    lab.wake(finish("zqsummary"))
    assert "zqsummary" not in report(lab)
    assert not lab.model.read
