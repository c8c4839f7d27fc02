import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvent.gate import requests
from solvent.ops.erase import files, formats
from solvent.ops.erase.person import Person
from solvent.owner import feed, transcripts, verify
from solvent.rehearsal.services.model import call
from solvent.shift.brief import Brief
from solvent.shift.transcript import Transcript
from solvent.store.copies import save_copy
from solvent.store.log import ERASED
from solvent.venture import charter, shifts
from tests.connectors.mail.office import ANN, PITCH
from tests.lab import act, finish, shell
from tests.ops.backup.archives import backed_up, restored, traces

JOANN = "joann@firm.example"
HER_WORDS = "My husband Günther is in hospital until the ninth of May."
PRODUCT = b"The product, which every customer gets."


def every_screen_reads(lab):
    venture = lab.venture
    assert verify.faults(venture) == []
    assert all(feed.describe(venture, event) for event in venture.log.scan())
    for row in venture.store.all("SELECT id FROM shifts"):
        transcripts.transcript(venture, row["id"])
    for command in ("status", "log", "brief", "books", "requests", "funnel", "claims", "checkpoints", "observe"):
        assert lab.cli(command).stdout


def interrupted(venture, brief):
    shift = shifts.claim(venture, shifts.queue(venture, "operator", "a test"))
    Transcript(venture, shift).begin(Brief({"Rules": "Be fair."}, {"News": brief}, 0))
    return shift


@pytest.fixture
def traded(office):
    """Ann was written to, answered, paid, was served and opted out, and the agent kept notes. Joann wrote too."""
    lab, post = office.lab, office.post
    lab.edit('policy = { "pay.link" = "announce" }')
    office.write("product.txt", PRODUCT)
    answer = post.reply(office.send_approved(body=PITCH), f"Yes please.\n{HER_WORDS}\nAnn Archer")
    for name, data in (("scan.bin", b"\0her passport\0"), ("product.txt", PRODUCT)):
        answer.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)
    office.receive(answer)
    office.hear_from(JOANN, "Joann would like a sitemap check as well.")
    office.stripe.pay(lab.act("pay.link", name="A report", amount=20).receipt.data["url"], "Ann+shop@Firm.example")
    lab.cli("books", "sync")
    lab.wake(
        shell("grep hospital mail/1/message.txt | tee -a MEMORY.md; cp mail/1/1-scan.bin copy.bin"),
        shell(
            f"echo '- {ANN} (Ann Archer) paid; {JOANN} asked' | tee -a MEMORY.md ~/list '{ANN}.md'; ln -s {ANN}.md l"
        ),
        shell(f"printf 'id,%s' {ANN} > people.csv; echo Made for her alone > /workspace/hers.txt"),
        call("recall", query="hospital"),
        act(
            "mail.send", to=ANN, subject="Your audit", body="Here is your report.", attachments=["hers.txt"], reply_to=1
        ),
        act("claim", statement=f"{ANN} is pleased.", kind="inference"),
        finish(f"Served {ANN}.", f"Thank {ANN.upper()}."),
    )
    assert len(post.sent) == 2
    office.receive(post.reply(post.sent[-1], "Unsubscribe"))
    save_copy(office.venture.store, office.venture.folder.state / "before-0099_test.db", office.venture.migrations)
    return office


def test_no_byte_of_an_erased_customer_is_left_and_all_else_is_whole(traded):
    lab, hers = traded.lab, ("ann+shop", "in hospital until", "her passport", "Ann Archer", "eleven broken links")
    books, money = lab.json("books"), lab.json("status")["money"]
    assert all(traces(lab.root, text) for text in hers)
    done = lab.json("erase", "Ann <ANN@firm.example>", "--also", "Ann Archer")
    assert [(text, path) for text in hers for path in traces(lab.root, text)] == []
    for path in traces(lab.root, ANN):
        assert ANN.encode() not in (lab.root / path).read_bytes().lower().replace(JOANN.encode(), b""), path
    assert "not delivered" in done["notes"][0] and not traces(lab.venture.folder.files, "for her alone")
    assert (lab.json("books"), lab.json("status")["money"]) == (books, money)
    assert f"- {ERASED} ({ERASED}) paid; {JOANN} asked" in traded.read("MEMORY.md")
    assert traded.read("l") == traded.read(f"{ERASED}.md") and traded.read("product.txt") == PRODUCT.decode()
    assert "sitemap check" in traded.read("mail/2/message.txt") and traces(lab.root / ".solvent/checkpoints", JOANN)
    assert "opted out" in traded.send().text
    every_screen_reads(lab)
    for command in (("orders",), ("mail", "list"), ("mail", "thread", "1"), ("memory", "search", "paid")):
        assert lab.cli(*command).exit_code == 0
    assert lab.wake(shell("true")).outcome == "finished"


def test_reading_the_providers_again_does_not_bring_them_back(traded):
    traded.lab.cli("erase", ANN)
    back = restored(traded.lab, backed_up(traded.lab))
    back.cli("resume", "--balance", "90")
    assert traces(back.root, "ann+shop") == traces(back.root, "in hospital") == []


def test_a_request_that_names_them_is_void_and_others_still_wait(office):
    hers, other = office.send().id, office.send(JOANN).id
    office.lab.cli("erase", ANN)
    assert requests.get(office.venture, hers).state == "void"
    office.lab.cli("approve", other)
    assert len(office.post.sent) == 1


def test_words_that_the_venture_wrote_first_are_not_theirs(office):
    slogan = "We find every broken link on your site in a day."
    office.lab.wake(shell(f"echo '{slogan}' > index.html"))
    office.hear_from(ANN, slogan)
    office.lab.cli("erase", ANN)
    assert office.read("index.html").strip() == slogan


def test_the_names_under_which_they_wrote_and_paid_go_too_unless_others_had_them_first(office):
    office.lab.wake(shell("echo Sitemap checks for sale > index.html"))
    office.hear_from(f"Ann Archer <{ANN}>")
    office.hear_from(f"Sitemap Checks <{ANN}>", "And again.")
    office.paid(ANN, name="Ann B. Cole")
    office.write("MEMORY.md", b"Ann Archer paid as Ann B. Cole. Joann Archer did not.")
    notes = office.lab.json("erase", ANN)["notes"]
    assert office.read("MEMORY.md") == f"{ERASED} paid as {ERASED}. Joann Archer did not."
    assert office.read("index.html") == "Sitemap checks for sale\n"
    assert sum("was kept" in note for note in notes) == 1 and "'Sitemap Checks' was kept" in " ".join(notes)


def test_what_another_person_wrote_sent_or_is_called_too_stays_theirs(office):
    lab, common = office.lab, "We have paid, and our price list is attached."
    for sender, more in ((f"Ann Archer <{ANN}>", HER_WORDS), (f"Mary Ann Archer <{JOANN}>", "Be quick.")):
        letter = office.post.compose(sender, "Our order", f"{common} {more}")
        letter.add_attachment(b"sku,price", maintype="text", subtype="csv", filename="blank.csv")
        office.receive(letter)
    office.paid(ANN, name="Pat Smith")
    office.paid(JOANN, name="Pat Smith")
    office.write("MEMORY.md", HER_WORDS.encode())
    kept = office.read("mail/2/message.txt")
    notes = " ".join(lab.json("erase", ANN)["notes"])
    assert office.read("mail/2/message.txt") == kept and office.read("mail/2/1-blank.csv") == "sku,price"
    texts = [lab.venture.log.body(event.body) for event in lab.events("mail.received", "order.placed")]
    assert texts[0] == texts[2] == ERASED and common in texts[1] and texts[3] == f"{JOANN} Pat Smith"
    assert not traces(lab.root, "in hospital") and "'Pat Smith' was kept" in notes


def test_their_files_go_from_checkpoints_and_copies_even_if_the_agent_has_tidied_their_mail_away(office):
    office.write("product.txt", PRODUCT)
    office.lab.wake()
    letter = office.post.compose(ANN, "My order", "See attached.")
    for name, data in (("scan.bin", b"\0her passport\0"), ("product.txt", PRODUCT)):
        letter.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)
    office.receive(letter)
    office.lab.wake()
    office.lab.wake(shell("mv mail/1/1-scan.bin done.bin && rm -r mail/1"))
    office.lab.cli("erase", ANN)
    assert traces(office.lab.root, "her passport") == [] and office.read("product.txt") == PRODUCT.decode()


def test_erasing_again_after_an_interruption_still_finds_copies_of_their_files(traded, monkeypatch):
    traded.write("work.bin", b"\0her passport\0")
    clean_file = files._Eraser._in_file

    def interrupt(eraser, node, theirs):
        if node.path == "workspace/product.txt":  # after mail/, and before work.bin
            raise SystemExit(1)
        return clean_file(eraser, node, theirs)

    with monkeypatch.context() as patched:
        patched.setattr(files._Eraser, "_in_file", interrupt)
        assert traded.lab.cli("erase", ANN).exit_code == 1
    traded.lab.cli("erase", ANN)
    assert traces(traded.lab.root, "her passport") == []


def test_erasing_waits_for_a_shift_at_work_and_ends_an_interrupted_one_that_held_their_data(lab):
    shift = interrupted(lab.launch().venture, f"News from {ANN}")
    with shifts.lease(lab.open(), "operator"):
        assert "at work" in lab.refused("erase", ANN)
    lab.cli("erase", "bob@other.example")
    assert shifts.get(lab.venture, shift.id).state == "running"
    lab.cli("erase", ANN)
    assert shifts.get(lab.venture, shift.id).state == "ended" and lab.wake().outcome == "finished"


def test_the_frozen_constitution_is_kept_and_the_owner_is_told(lab):
    lab.venture.folder.constitution.write_text(f"Never write to {ANN}.")
    notes = lab.launch().json("erase", ANN)["notes"]
    assert charter.constitution(lab.venture) == f"Never write to {ANN}." and "CONSTITUTION.md names them" in notes[0]


def test_careless_input_erases_nothing(office):
    assert "not one mail address" in office.lab.refused("erase", "ann")
    assert "own address" in office.lab.refused("erase", office.post.address)
    assert "so short" in office.lab.refused("erase", ANN, "--also", "Ann")
    assert "Check the spelling" in office.lab.cli("erase", "anm@firm.example").stdout


def test_erasing_follows_no_link_and_reaches_all_of_a_large_file(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "WINDOW", 100)
    (outside := tmp_path / "contacts").write_text(ANN)
    (lab.venture.folder.workspace / "link").symlink_to(outside)
    (large := lab.venture.folder.workspace / "large.csv").write_text(f"{ANN},{JOANN},\n" * 20)
    lab.cli("erase", ANN)
    assert outside.read_text() == ANN and large.read_text() == f"{ERASED},{JOANN},\n" * 20


@given(
    st.sampled_from([ANN, ANN.upper(), "ann+x@firm.example", "ann%40firm.example"]),
    st.text(" \n\t<>\"',;:=/あ", max_size=3),
)
def test_an_address_is_found_however_it_is_set_and_never_within_another(spelling, around):
    person = Person([ANN], [], [])
    text = f"to{around or ' '}{spelling}{around}"
    assert all(person.is_in(form) for form in (text, json.dumps(text), json.dumps(json.dumps(text))))
    assert person.is_in(f"_{spelling}_") and person.is_in(f"{spelling}.txt")
    for other in (JOANN, f"mary.{ANN}", f"mary-{ANN}", f"{ANN}.au", f"{ANN}s", f"josé{ANN}", f"{ANN}-x.net"):
        assert not person.is_in(f"{around}{other}{around}")


def test_a_text_is_found_in_a_record_however_often_it_was_quoted(lab):
    name, store = 'Zoë "Z" Müller', lab.launch().venture.store
    store.put("note", json.dumps(json.dumps({"arguments": name})))
    store.put("plain", name)
    assert lab.json("erase", ANN, "--also", name)["rows"] == 2 and not traces(lab.root, "ller")
