import random

import pytest

from gateway.errors import OperatorError
from gateway.onboarding.env_file import update_env_file
from tests.onboarding.support import ENV, written


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "A=new\n"),
        ("B=1", "B=1\n\nA=new\n"),
        ("# A=old\n", "# A=old\n\nA=new\n"),
        (
            "# why\n\n  export A='o # ld'  # mine\nB=\"x\"\n",
            '# why\n\n  export A=new  # mine\nB="x"\n',
        ),
        ("A=o#ld # a # b\n", "A=new # a # b\n"),
        ('A="old"# tight\n', "A=new # tight\n"),
        ("A= # fill in\n", "A=new # fill in\n"),
        ('A="two\nlines"\nB="A=3\n#"\n', 'A=new\nB="A=3\n#"\n'),
        ("A=1\nA=2\n", "A=1\nA=new\n"),
        ('A = "new"\n', 'A = "new"\n'),
        ("\ufeffA=old\r\nB=2\r\n", "\ufeffA=new\r\nB=2\r\n"),
        ("B=2\r\n", "B=2\r\n\r\nA=new\r\n"),
    ],
)
def test_only_the_value_changes(before, after):
    ENV.write_bytes(before.encode())
    update_env_file(ENV, {"A": "new"})
    assert ENV.read_bytes().decode() == after
    assert written()["A"] == "new"


def test_an_unset_setting_is_commented_out_wherever_it_stands():
    ENV.write_text('A=1\n\nA="two\nlines"\nB=2\n')
    update_env_file(ENV, {"A": None, "C": None})
    assert ENV.read_text() == '# A=1\n\n# A="two\n# lines"\nB=2\n'


def test_any_value_is_read_back_as_it_was_given():
    draw = random.Random(6)
    for _ in range(60):
        values = {name: "".join(draw.choices("ab '\"\\#$={}é\n", k=8)) for name in "ABC"}
        update_env_file(ENV, values)
        assert written() == values


def test_the_file_becomes_private_and_a_link_to_it_stays_a_link(folder):
    real = folder / "real"
    real.write_text("B=2\n")
    real.chmod(0o644)
    ENV.symlink_to(real)
    update_env_file(ENV, {"A": "1"})
    assert ENV.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_failed_write_leaves_the_old_file_and_no_copy(folder, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    ENV.write_text("B=2\n")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OperatorError, match="No space left"):
        update_env_file(ENV, {"A": "1"})
    assert [(each.name, each.read_text()) for each in folder.iterdir()] == [(".env", "B=2\n")]
