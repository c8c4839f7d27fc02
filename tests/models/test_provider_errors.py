import json
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvent.models import calls_as_text, patience, provider_errors
from solvent.models.faults import Fault
from solvent.models.turns import Reply

QUOTA = "You exceeded your current quota, please check your plan and billing details."
NOW = "Mon, 01 Mar 2027 09:00:00 GMT"
EPOCH = 1803891600


def sort(status, error, headers=None):
    return provider_errors.fault(status, error, headers or {}, None)


def gemini(quota, **violation):
    details = [{"violations": [{"quotaId": quota, **violation}]}, {"retryDelay": "2s"}]
    return [{"error": {"code": 429, "message": QUOTA, "details": details}}]


def routed(code, raw):
    return {"message": "Provider returned error", "code": code, "metadata": {"raw": raw}}


KINDS = [
    ("transient", 429, gemini("GenerateRequestsPerMinutePerProjectPerModel")),
    ("transient", 429, {"message": f"{QUOTA} Retry in 9s."}),
    ("transient", 429, {"message": "Tokens per minute limit exceeded - too many tokens.", "code": "token_quota"}),
    ("transient", 429, {"message": "Rate limit on tokens (TPM): Limit 6000, Used 5034, Requested 1443. Buy credits."}),
    ("transient", 429, {"message": "Too many tokens, please wait before trying again."}),
    ("transient", 500, {"message": "Reading the input: context deadline exceeded"}),
    ("transient", 503, {"message": "Loading model", "type": "unavailable_error"}),
    ("transient", 498, {"message": "No flex capacity."}),
    ("no_credit", 429, gemini("GenerateRequestsPerDayPerProjectPerModel-FreeTier")),
    ("no_credit", 429, gemini("GenerateRequestsPerMinutePerProjectPerModel", quotaValue="0")),
    ("no_credit", 429, {"message": QUOTA}),
    ("malformed", 400, {"message": "No.", "failed_generation": "echo insufficient credits, bad api key"}),
    ("malformed", 500, 'error parsing tool call: raw=\'{"content":"rate limit"}]\', err=invalid character'),
    ("malformed", 500, {"message": "Failed to parse tool call arguments as JSON", "type": "server_error"}),
    ("filtered", 400, {"message": "The prompt was filtered.", "code": "content_filter"}),
    ("filtered", 403, {"message": "Your input was flagged.", "metadata": {"flagged_input": "out of credits"}}),
    ("filtered", 400, {"message": "Content Exists Risk"}),
    (
        "context_full",
        400,
        [{"error": {"message": "The input token count (9) exceeds the maximum number allowed (8)."}}],
    ),
    ("context_full", 400, "This model's maximum prompt length is 131072 but the request contains 140000 tokens."),
    ("context_full", 422, {"detail": "`inputs` tokens + `max_new_tokens` must be <= 8193."}),
    ("context_full", 400, routed(400, json.dumps({"message": "Input is too long for requested model."}))),
    ("context_full", 500, {"message": "input (9000 tokens) is too large to process", "type": "server_error"}),
    ("context_full", 429, {"message": "On tokens per min: Limit 30,000, Requested 34,238.", "code": "rate_limit"}),
    ("context_full", 413, {"message": "Too much for a minute.", "code": "rate_limit_exceeded"}),
    ("context_full", 400, {"message": "`max_tokens` must be less than or equal to `4096`"}),
    ("transient", 200, {"message": "Rate limit exceeded: free-models-per-min", "code": 429}),
    ("no_access", 400, {"message": "anthropic-workspace-id is required with an identity-linked key"}),
    ("rejected", 422, {"detail": [{"type": "extra_forbidden", "msg": "Not permitted", "input": "credits"}]}),
]


@pytest.mark.parametrize(("kind", "status", "error"), KINDS)
def test_an_error_is_sorted_by_its_fields_before_its_words(kind, status, error):
    fault = sort(status, error)
    assert (fault.kind, fault.maybe_billed) == (kind, False)


def test_the_reason_gives_the_real_cause_and_its_fix():
    assert "rate-limited upstream" in sort(429, routed(429, "It is rate-limited upstream.")).reason
    assert "for the day" in sort(429, gemini("RequestsPerDay")).reason
    assert "--tool-call-parser" in sort(400, '"auto" tool choice requires --enable-auto-tool-choice').reason


@pytest.mark.parametrize(
    ("seconds", "headers", "error"),
    [
        (61, {"retry-after": "61"}, {}),
        (90, {"retry-after": "Mon, 01 Mar 2027 09:01:30 GMT"}, {}),
        (0, {"retry-after": "Mon, 01 Mar 2027 08:00:00 GMT"}, {}),
        (1.5, {"retry-after-ms": "1500"}, {}),
        (20, {"x-ratelimit-reset": "20"}, {}),
        (20, {"x-ratelimit-reset": str(EPOCH + 20), "x-ratelimit-remaining": "0"}, {}),
        (20, {}, {"metadata": {"headers": {"X-RateLimit-Reset": f"{EPOCH + 20}000"}}}),
        (20, {"anthropic-ratelimit-tokens-reset": "2027-03-01T09:00:20Z"}, {}),
        (
            67.5,
            {
                "x-ratelimit-reset-tokens": "1m7.5s",
                "x-ratelimit-reset-requests": "6h0m0s",
                "x-ratelimit-remaining-requests": "9",
            },
            {},
        ),
        (2, {}, gemini("PerMinute")),
        (2.4, {}, {"message": "Please retry in 2.4s.", "details": [{"retryDelay": "2s"}]}),
        (0.644, {}, {"message": "Please try again in 644ms."}),
        (3, {}, {"message": "max RPM: 3, please try again after 3 seconds"}),
        (3.4, {}, {"retry_after": 3.4}),
        (None, {"retry-after": "soon", "x-ratelimit-reset": "-1"}, {}),
    ],
)
def test_every_form_of_hint_is_read(seconds, headers, error):
    assert sort(429, error, {"date": NOW, **headers}).retry_after_s == pytest.approx(seconds)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("0123456789.,:-+ smhTZGMMar", max_size=30))
def test_no_hint_raises_or_is_negative(value):
    fault = sort(429, {"message": f"Limit {value}, retry in {value}"}, {"retry-after": value, "date": value})
    assert (fault.retry_after_s or 0) >= 0


@pytest.mark.parametrize("seed", range(5))
def test_waits_are_jittered_never_shorter_than_the_hint_and_come_to_an_end(seed):
    retries, fault = patience.Retries(Random(seed)), Fault("transient", "Busy.", retry_after_s=7)
    waits = list(iter(lambda: retries.wait_after(fault, patience.IN_A_SHIFT), None))
    assert min(waits) >= 7 and len(set(waits)) == len(waits) and 300 <= sum(waits) <= 335


@pytest.mark.parametrize(
    ("is_one", "words"),
    [
        (True, "<tool_call>\n<function=shell>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>"),
        (True, '<function=shell{"command":"ls"}</function>'),
        (True, 'Sure:\n```json\n{"name": "shell", "arguments": {"command": "ls"}}\n```'),
        (True, '[TOOL_CALLS]shell[ARGS]{"command": "ls"}'),
        (True, '<invoke name="shell">'),
        (True, '[shell(command="ls")]'),
        (True, "<|channel|>commentary to=functions.shell <|message|>{}"),
        (True, "<\uff5ctool\u2581calls\u2581begin\uff5c>"),
        (True, '{"shell": {"command": "ls"}}'),
        (False, "I will use the shell (as before) and then read <b>the notes</b>."),
        (False, 'The product is {"name": "Poster"}.'),
    ],
)
def test_a_call_written_as_text_is_told_from_talk(is_one, words):
    assert calls_as_text.is_one(Reply(words, (), False, ""), ["shell", "read"]) == is_one
