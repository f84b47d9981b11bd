import pytest

from bot import tasks


@pytest.mark.parametrize(
    "text",
    [
        "12",
        "#12",
        "012",
        "GH-12",
        "#12.",
        "Acme/Shop#12",
        "https://git.example/acme/shop/pull/12/files",
    ],
)
def test_a_number_has_one_spelling(text):
    assert tasks.parse(text, "acme/shop") == "12"


@pytest.mark.parametrize("text", ["", "#", "-1", "9" * 10, "two words", "a" * 65, "other/shop#12"])
def test_what_is_no_task_is_refused(text):
    with pytest.raises(ValueError, match=r"is not an issue|another repository"):
        tasks.parse(text, "acme/shop")
