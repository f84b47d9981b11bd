import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.markdown import code, link, own_lines, series


@pytest.mark.parametrize(
    "text",
    [
        "> said",
        "> quote\nsaid",
        "- > said",
        "```\nsaid\n```",
        "~~~\nsaid",
        "    said",
        "# Heading\n    said",
        "## said",
        "`said`",
        "`\nsaid\n`",
        "<!--\n\nsaid\n\n-->",
        "<pre>\n\nsaid\n\n</pre>",
        "<blockquote>\n\nsaid\n\n</blockquote>",
        "<code>said</code>",
        "-----Original Message-----\nsaid",
        "_" * 32 + "\nVon: Ada\n\nsaid",
        "From: Ada\r\nSent: Monday\r\n\r\nsaid",
    ],
)
def test_quoted_lines_are_not_the_writers_own(text):
    assert list(own_lines(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff  my\u00a0 words\u200b \r\n",
        "> quote\n\nmy words",
        "> quote\n---\nmy words",
        "```\ncode\n```\nmy words",
        "- my `words`",
        "<!-- use <code> here -->\nmy words <!-- aside -->",
        "my words<br>",
    ],
)
def test_own_lines_come_out_plain(text):
    assert list(own_lines(text)) == ["my words"]


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from("`\\ \n\r@#<>*[]a\u202e\x00"), max_size=30), st.integers(2, 40))
def test_any_text_stays_inside_one_code_span(text, limit):
    _, inline, _ = MarkdownIt().parse(f"a {code(text, limit)} b")

    assert [token.type for token in inline.children] == ["text", "code_inline", "text"]


def test_only_plain_web_addresses_are_linked():
    assert link("run", "https://ci.example/a(1)") == "[run](<https://ci.example/a(1)>)"
    assert link("run", "javascript:void(0)") == link("run", "https://a> b") == "run"


def test_a_series_is_cut_short():
    assert [series("abcd"[:n], limit=3) for n in range(5)] == [
        "",
        "a",
        "a and b",
        "a, b and c",
        "a, b, c and 1 more",
    ]
