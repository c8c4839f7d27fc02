"""What other providers, mail servers and authors write for the same things."""

from types import SimpleNamespace

from solvent.connectors.mail import parser, quotations
from solvent.connectors.mcp import schemas
from solvent.memory import skills
from solvent.models import calls_as_text, provider_errors


def test_a_providers_error_is_sorted_by_its_cause():
    for kind, status, message in [
        ("transient", 429, "This trial key is limited to 10 API calls / minute. Get a production API key."),
        ("transient", 429, "Too many concurrent requests for this API key"),
        ("transient", 403, "Quota exceeded for 'Requests per minute per user'"),
        ("transient", 400, "ThrottlingException: Too many tokens, please wait."),
        ("transient", 503, "Capacity exceeded"),
        ("transient", 500, "The upstream took too long"),
        ("no_access", 404, "No endpoints match your guardrail restrictions"),
        ("no_credit", 403, "Your account balance is insufficient"),
        ("no_credit", 400, "budget_exceeded"),
        ("context_full", 502, "upstream error: prompt is too long"),
        ("context_full", 400, "max_tokens must be at least 1, got -312."),
        ("malformed", 500, "The model produced invalid content."),
        ("malformed", 422, "No valid tool call or response generated"),
        ("filtered", 403, "Content violates usage guidelines."),
    ]:
        assert provider_errors.fault(status, {"error": {"message": message}}, {}, None).kind == kind, message


def test_a_call_as_text_is_told_from_prose():
    def is_one(text):
        return calls_as_text.is_one(SimpleNamespace(calls=[], cut_off=False, text=text), ["shell", "finish"])

    calls = ["commentary to=shell", "Tool: shell\nArguments: ls", "<tool_name>shell</tool_name>", "finish()"]
    assert all(map(is_one, calls))
    assert not any(map(is_one, ["I will use the shell.", "The name: shell script", "Time to finish (soon)."]))


def test_a_plain_report_is_read_in_other_words_and_languages():
    for expected, sender, subject, text in [
        ((True, True), "postmaster", "Unzustellbar: Hi", "Die E-Mail-Adresse konnte nicht gefunden werden."),
        ((True, True), "mailer-daemon", "No entregado", "El usuario no existe."),
        ((True, True), "mailer-daemon", "Returned", "550 5.7.1 Recipient address rejected: User unknown"),
        ((True, True), "bounces", "Mail delivery failed", "550 5.1.1 no such user"),
        ((True, False), "mailer-daemon", "Returned", "550 5.7.1 Mailbox unavailable"),
        ((True, False), "mailer-daemon", "Returned", "550 5.7.1 Sender address does not exist"),
        ((False, False), "mailer-daemon", "Incomplete", "We will retry for 46 hours before giving up."),
        ((False, False), "mailer-daemon", "Remise retardée", "Ce message n'a pas encore été remis."),
    ]:
        head = f"Return-Path: <>\nFrom: {sender}@relay.example\nContent-Type: text/plain; charset=utf-8"
        report = parser.parse(f"{head}\nSubject: {subject}\n\n{text}".encode()).report
        assert (report.failed, report.no_such_mailbox) == expected, text


def test_the_line_that_introduces_a_quotation_is_not_the_senders_in_any_language():
    for line in ("Den 2 jan. 2027 kl. 14:02 skrev <a@shop.example>:", "-----Ursprüngliche Nachricht-----\nVon: A"):
        assert quotations.without_frame(f"unsubscribe\n\n{line}") == "unsubscribe"


def test_an_argument_in_a_string_is_read_however_a_model_wrote_it():
    schema = {"properties": {"a": {"type": "object"}}}
    for text in ("{'x': True}", '```json\n{"x": true}\n```', '"{\\"x\\": true}"'):
        assert schemas.fitted(schema, {"a": text}) == {"a": {"x": True}}
    assert schemas.fitted(schema, {"a": "{x}"}) == {"a": "{x}"}


def test_loose_front_matter_gives_its_description():
    for top in ("---\n  hint: [a] [b]\n  description:", '---\nx: *y\n"description":', "<!-- c -->\n---\ndescription:"):
        assert skills.parse("skills/a/SKILL.md", f"{top} Chase.\n---\n".encode()).description == "Chase."
