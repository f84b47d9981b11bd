import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.overlaps.keywords import MAX_KEYWORDS, keywords, stem


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Add retry to the payment client", "retry payment client"),
        ("fix(auth): don't drop the user's session", "auth drop user session"),
        ("HTTPClient.parseURLs in rate_limit-policy", "http client parse urls rate limit policy"),
        ("Answer 429 on S3 since 1.2.3", "answer 429 s3 1.2.3"),
        ("Повторить ПЛАТЁЖ", "повторить платёж"),
        ("भुगतान सुधार", "भुगतान सुधार"),
        ("修复支付retry", "修复 复支 支付 retry"),
        ("Cafe\u0301 \uff4d\uff45\uff4e\uff55", "café menu"),
        ("Fixes, updates and minor improvements", ""),
    ],
)
def test_a_title_gives_its_telling_words(title, expected):
    assert keywords(title, "") == dict.fromkeys(expected.split(), 1.0)


@pytest.mark.parametrize(
    "forms",
    [
        "retry retries retried retrying",
        "cache caches cached caching",
        "log logs logged logging",
        "class classes",
        "status statuses",
        "cookie cookies",
        "call calls called",
        "string strings",
    ],
)
def test_the_forms_of_a_word_count_once_under_the_first_spelling(forms):
    assert list(keywords(forms, forms.upper())) == forms.split()[:1]


def test_the_title_outweighs_the_body_and_a_long_body_counts_less_per_word():
    short = keywords("Retry", "backoff retry retry")
    long = keywords("Retry", "backoff " + " ".join(f"word{n}" for n in range(30)))

    assert short["retry"] > short["backoff"] > long["backoff"] > 0


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_authors_own_prose_counts(newline):
    lines = [
        "<!-- Describe your motivation",
        "in detail. " * 500 + "-->",
        "## Summary",
        "**Testing notes:**",
        "Exponential backoff, as in https://example.com/design/page @writer 3fa9c01d",
        "- [x] Signed the agreement",
        "| Breaking? | never |",
        "Closes #123, resolves: acme/shop#456",
        "Resolves https://example.com/acme/shop/issues/7",
        "Agent: agent-1",
        "task: bd-a3f8",
        "Co-authored-by: writer",
        "/dibs claim",
    ]

    assert set(keywords("", newline.join(lines))) == {"exponential", "backoff"}


def test_a_closing_keyword_is_an_ordinary_word_elsewhere():
    assert list(keywords("Close idle sockets", "")) == ["close", "idle", "sockets"]


def test_a_huge_body_keeps_the_title_and_its_most_repeated_words():
    body = " ".join(f"word{n} ledger" for n in range(5_000))[:65_000]

    found = keywords("Retry payments", body)

    assert len(found) == MAX_KEYWORDS
    assert list(found)[:3] == ["retry", "payments", "ledger"]


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_any_text_gives_distinct_words_that_are_safe_to_show(title, body):
    found = keywords(title, body)

    assert len({stem(word) for word in found}) == len(found) <= MAX_KEYWORDS
    assert all(0 < weight <= 1 for weight in found.values())
    assert set("".join(found)).isdisjoint("`@<[* \n\0")
