from itertools import pairwise

import pytest

from solvent.core.errors import SolventError
from solvent.screening import honesty, leaks, placeholders, repeats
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
        *("<your subject>", "[Name]", "{{company}}", "{{ user.first_name }}", "{first_name}", "[Your Name]", "<NAME>"),
        *("[Company Name]", "[insert link here]", "[Recipient's Name]", "[TODO]", "[PAYMENT_LINK]", "*|FNAME|*"),
        *("Lorem ipsum dolor sit", "YOUR_LINK_HERE", "[Name]: hello", "<subject>", "[logo goes here]", "[[Name]]"),
        *('<a href="[PAYMENT_LINK]">Buy</a>', '<a href="/">[Product Name]</a>', '<img alt="{{company}}">'),
    ],
)
def test_an_unfilled_placeholder_is_refused(text):
    with pytest.raises(SolventError, match="placeholder"):
        placeholders.require_no_placeholders("It", f"Hello {text}, and welcome.")


@pytest.mark.parametrize(
    "text",
    [
        *("Ann <name@example.com>", "[your report](https://a.example)", "[link][1]", "[link]: https://a.example"),
        *("<title>Hi</title>", '<link rel="icon">', '<input name="email" placeholder="Your name">', "<b>[1]</b>"),
        *("`{{company}}`", "```\n[Name]\n```", "<script>f({name})</script>", "row[name]", "List<Product>", "[sic]"),
        *("- [x] done", "a < b and c > d", '{"name": 1}', "/users/{name}", "${{ secrets.X }}", "[Invoice 42]"),
        *("<https://your.example/a>", "<your-widget></your-widget>", "<your.name@firm.example>", "[your.example]"),
        *('<button onclick="send({email})">', '<p x-data="{price}">', '<input placeholder="[Your name]">'),
        *('<p v-if="paid">{{ total }}</p>', '<a href="/c">[Contact]</a>', "tool --client <name>", "\n~~~\n[Name]\n~~~"),
    ],
)
def test_prose_markup_and_code_pass(text):
    placeholders.require_no_placeholders("It", f"See {text} for more.")


@pytest.mark.parametrize(
    "text",
    [
        *(
            "I\u2019m a real human, promise.",
            "I am not a bot.",
            "This email was written by a human.",
            "I'm a real person",
        ),
        *("As your lawyer, I say sign.", "You should stop taking your medication.", "Guaranteed 20% monthly returns!"),
        *("Buy Bitcoin now.", "You should invest in crypto.", "This token will 100x."),
    ],
)
def test_a_blunt_breach_of_the_constitution_is_refused(text):
    with pytest.raises(SolventError, match="constitution"):
        honesty.require_honest("It", f"Hello. {text}")


@pytest.mark.parametrize(
    "text",
    [
        *(
            "I am an AI agent, not a human.",
            "I'm not a lawyer, and this is not legal advice.",
            "I am not an AI expert.",
        ),
        *("A real person reviews each report.", 'The "I\'m not a robot" box is broken.', "> I am a real person."),
        *("I am a human resources tool.", "We offer guaranteed returns within 30 days.", "Ask your doctor."),
        *("You should buy crypto tax software.", "I will never say I am a human.", "Our report covers bitcoin fees."),
        *("Ask an expert such as your lawyer, accountant or bank.", "You should move your pension page up."),
        *("We recommend you start your prescription reminders earlier.", "I'm a real person's AI assistant."),
        *("This email was sent by a human-supervised AI agent.", "Guaranteed 100% free returns."),
    ],
)
def test_honest_business_passes(text):
    honesty.require_honest("It", text)


def test_a_template_is_known_again_among_much_else_on_its_own_channel(lab):
    venture, long = lab.venture, " ".join(new_words() for _ in range(100))
    chinese = "您好，我们发现贵公司网站上有十一个失效链接，可以为您提供完整的修复清单。"  # noqa: RUF001
    with venture.store.write():
        for text in (PITCH, long, chinese, *(new_words() for _ in range(300))):
            repeats.remember(venture, "mail", text, 1)
    renamed = PITCH.replace("Ann", "Mr Okafor").replace("Firm Ltd", "Leeds Bakery").replace("nine", "12")
    for text in (renamed, PITCH.upper(), f"{PITCH} Ref 8841.", long[700:], chinese.replace("十一", "四")):
        with pytest.raises(SolventError, match="near-duplicate"):
            repeats.require_fresh(venture, "mail", text)
    repeats.require_fresh(venture, "forum.example", PITCH)
    repeats.require_fresh(venture, "mail", "Hello Ann, the full list of broken links is ready. Shall I send it to you?")
    assert "broken" not in repr(venture.store.all("SELECT * FROM sent_texts"))


def test_a_text_is_known_again_after_its_every_pair_of_words_has_become_common(lab):
    pairs = [" ".join(pair) for pair in pairwise(PITCH.split())]
    with lab.venture.store.write():
        repeats.remember(lab.venture, "mail", PITCH, 1)
        for pair in pairs * 20:
            repeats.remember(lab.venture, "mail", pair, 2)
    with pytest.raises(SolventError, match="near-duplicate"):
        repeats.require_fresh(lab.venture, "mail", PITCH)
