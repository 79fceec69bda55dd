"""What several adapters have in common."""

import pytest
from pydantic import ValidationError

from adapters.contract.settings import AccountSettings
from adapters.labels import distinct_labels, shorten
from adapters.markdown import utf8_size, utf16_size


@pytest.mark.parametrize("written", ["[1, 2]", '"1","2"', "1;2"])
def test_a_list_in_another_notation_is_refused(written):
    with pytest.raises(ValidationError, match="with commas between them"):
        AccountSettings(allow=written)


@pytest.mark.parametrize(
    ("text", "size", "short"),
    [
        ("abcdef", utf16_size, "abcdef"),
        ("abcdefg", utf16_size, "abcde…"),
        ("abcdefg", utf8_size, "abc…"),
        ("😀😀😀😀", utf16_size, "😀😀…"),
        ("😀😀😀😀", utf8_size, "…"),
    ],
)
def test_a_text_is_shortened_in_the_platforms_unit(text, size, short):
    assert shorten(text, 6, size) == short


def test_labels_that_would_be_alike_are_numbered():
    assert distinct_labels(["Deck A", "Deck\nB"], 6) == ["Deck A", "Deck B"]
    assert distinct_labels(["Cabin 11", "Cabin 12"], 6) == ["1. Ca…", "2. Ca…"]
