import pytest

from runtime.answers import read_value
from runtime.errors import InvalidAnswer
from runtime.masking import mask_secrets
from runtime.questions import FormField, Option


def field(kind, *labels, **details):
    options = [Option(label=label, value=f"<{label}>") for label in labels]
    return FormField(name="f", label="Field", kind=kind, options=options, **details)


@pytest.mark.parametrize(
    ("asked", "typed", "value"),
    [
        (field("text"), " two words ", "two words"),
        (field("text", default="x"), "", "x"),
        (field("number"), "", None),
        (field("number"), "-3.5", -3.5),
        (field("integer", required=True), "0", 0),
        (field("boolean", required=True), "No.", False),
        (field("choice", "Red", "Blue"), "blue", "<Blue>"),
        (field("choice", "Red", "Blue"), "2", "<Blue>"),
        (field("choice", "2", "4", "6"), "2", "<2>"),
        (field("choices", "Red", "Blue"), "2, red, Red", ["<Blue>", "<Red>"]),
        (field("choices", "Oslo, NO", "Oslo"), "oslo, no", ["<Oslo, NO>"]),
        (field("choices", "a, b", "c"), ["a, b", "c"], ["<a, b>", "<c>"]),
    ],
)
def test_typed_answers_are_read(asked, typed, value):
    assert read_value(asked, typed) == value


@pytest.mark.parametrize(
    ("asked", "typed"),
    [
        (field("text", required=True), " "),
        (field("text", maximum=2), "abc"),
        (field("text", format="url"), "alder"),
        *((field("number"), typed) for typed in ("1,000", "nan", "1e999", "1_0", "9" * 5000)),
        (field("integer"), "1.5"),
        (field("boolean"), "yes and no"),
        (field("choice", "Red", "Blue"), "3"),
        (field("choice", "Red", "Blue"), ["Red", "Blue"]),
        (field("choice", "Red", "RED"), "red"),
        (field("choice", "2", "4", "6"), "3"),
        (field("choices", "Red", "Blue"), "red, green"),
    ],
)
def test_unclear_answers_are_refused(asked, typed):
    with pytest.raises(InvalidAnswer, match="“Field”"):
        read_value(asked, typed)


@pytest.mark.parametrize(
    "value",
    [
        {"rows": [{"clientSecret": "HIDDEN"}], "X-Api-Key": ["HIDDEN"], "db_password": "HIDDEN"},
        'curl -H "Authorization: Bearer HIDDEN" https://alder.example/?access_token=HIDDEN&a=1',
        '{"password": "HIDDEN \\" HIDDEN"}',
        '{"body": "{\\"token\\": \\"HIDDEN\\"}"}',
        "postgres://admin:HIDDEN@db.example/app",
        "use sk-HIDDEN0123456789 or xoxb-HIDDEN-0123456789",
        "-----BEGIN RSA PRIVATE KEY-----\nHIDDEN\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_are_masked(value):
    assert "HIDDEN" not in str(mask_secrets(value))


def test_what_an_approver_must_see_is_not_masked():
    value = {"key": "PROJ-1", "max_tokens": 5, "author": "Ilka", "command": "rm -rf task-12345678"}
    assert mask_secrets(value) == value


def test_a_secrets_name_hides_no_command_behind_it():
    assert "rm -rf" in mask_secrets('TOKEN="$(rm -rf ~)" deploy')
    assert "rm -rf" in mask_secrets("password=`rm -rf ~`")
    assert "rm -rf" in mask_secrets("token=a|rm -rf ~")
