from itertools import pairwise

import pytest

from solvent.core.errors import SolventError
from solvent.screening import leaks, passages, placeholders, repeats
from tests.connectors.mail.office import PITCH, new_words

TAIL = "a1B2c3D4e5" * 6


def test_key_shaped_strings_are_refused_unquoted_and_their_lookalikes_pass(lab):
    keys = [start + TAIL for start in ("sk-", "sk-ant-api03-", "sk-proj-", "sk-or-v1-", "rk_live_", "ghp_", "whsec_")]
    keys += ["AKIA" + "B7" * 8, f"123456789:AA{TAIL[:33]}", f"-----BEGIN RSA PRIVATE KEY-----\n{TAIL}"]
    for key in keys:
        for around in ("{}", 'KEY="{}"', "a\\n{}", "Bearer%20{}&b"):
            with pytest.raises(SolventError, match="looks like") as caught:
                leaks.require_no_secrets(lab.venture, "It", around.format(key).encode())
            assert TAIL[:10] not in str(caught.value)
    harmless = (
        f"pk_live_{TAIL} risk-{TAIL} .sk-fading-circle-with-long-name sk_live_... {'f0' * 32} ASIAPACIFICCOUNTRIES"
    )
    harmless += f" sk_test_{'x' * 24} ghp_{'X' * 36} sk_live_yourSecretKeyHere AKIA{'B7' * 4}BEXAMPLE"
    leaks.require_no_secrets(lab.venture, "It", f'{harmless} "-----BEGIN PRIVATE KEY-----"'.encode())


@pytest.mark.parametrize(
    "text",
    [
        *("<your subject>", "{{company}}", "[Your Name]", "[insert link here]", "YOUR_LINK_HERE", "<subject>"),
        *("Dear {{name}}, hello.", "Hi {{ user.first_name }}", "Hello {first_name},", "Dear Ms [Surname],\nHello"),
        *("Hi <NAME>", "Dear [Recipient's Name]", "Hey *|FNAME|*!", "Hello [[Name]]", "Sehr geehrte {{name}},\nDanke"),
    ],
)
def test_a_blank_that_can_only_be_a_mistake_is_refused(text):
    with pytest.raises(SolventError, match="placeholder"):
        placeholders.require_no_placeholders("It", text)


@pytest.mark.parametrize(
    "text",
    [
        *("I merged your columns [First Name] and [Last Name]", "[First Name]\n[Last Name]", "[Contact] A question"),
        *("Your newsletter's {{name}} tag is broken.", "Your template:\n\nDear {{name}},\nThanks.\n[Your Name]"),
        *("Hello <b>Ann</b>", "Hi [Ann](https://a.example)", "Hello <ann@firm.example>", "[URGENT]", "> Dear [Name],"),
    ],
)
def test_any_other_blank_is_left_to_the_reader(text):
    placeholders.require_no_placeholders("It", text)


def test_a_link_to_a_blank_is_refused_unless_a_script_may_fill_it():
    with pytest.raises(SolventError, match="PAYMENT_LINK"):
        placeholders.require_real_links("It", '<a class="buy" href="[PAYMENT_LINK]">Buy</a>')
    placeholders.require_real_links("It", '<a href="{{url}}">Buy</a><script src="app.js"></script>')
    placeholders.require_real_links("It", '<a href="/c">[Contact]</a>')


def test_sentences_are_told_from_logins_and_codes_in_any_script():
    said = ["I am a real person", "Buy Bitcoin now.", "我是真人不是机器人", "Я живой человек, честно", "मैं असली इंसान हूँ"]
    said += ["<p>I am a human</p>"]
    codes = ["open-sesame", "Ann Smith", "a@b.example", "Sat, 02 Jan 2027 19:00:00 GMT", "{ viewer { a b c d } }", TAIL]
    assert [text for text in said + codes if passages.to_read(passages.prose([text]))] == said


def test_a_template_is_known_again_among_much_else_on_its_own_channel(lab):
    venture, long = lab.venture, " ".join(new_words() for _ in range(100))
    chinese = "您好，我们发现贵公司网站上有十一个失效链接，可以为您提供完整的修复清单。"  # noqa: RUF001
    with venture.store.write():
        for text in (PITCH, long, chinese, *(new_words() for _ in range(300))):
            repeats.remember(venture, "mail", text, 1)
    renamed = PITCH.replace("Ann", "Mr Okafor").replace("Firm Ltd", "Leeds Bakery").replace("nine", "12")
    for text in (renamed, PITCH.upper(), f"{PITCH} Ref 8841.", long[700:], chinese.replace("十一", "四")):
        assert repeats.on_channel(venture, "mail", text)
    assert not repeats.on_channel(venture, "forum.example", PITCH)
    assert not repeats.on_channel(
        venture, "mail", "Hello Ann, the full list of broken links is ready. Shall I send it?"
    )
    assert "broken" not in repr(venture.store.all("SELECT * FROM sent_texts"))


def test_a_text_is_known_again_after_its_every_pair_of_words_has_become_common(lab):
    pairs = [" ".join(pair) for pair in pairwise(PITCH.split())]
    with lab.venture.store.write():
        repeats.remember(lab.venture, "mail", PITCH, 1)
        for pair in pairs * 20:
            repeats.remember(lab.venture, "mail", pair, 2)
    assert repeats.on_channel(lab.venture, "mail", PITCH).action == 1
