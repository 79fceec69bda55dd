"""What a person is told about a variable that is misspelt or malformed."""

import pytest

from gateway.config import examine_config
from gateway.errors import ConfigError
from gateway.onboarding.interview import setting_names
from gateway.platforms import platforms
from gateway.variables import GATEWAY


def warnings(*names):
    return examine_config(dict.fromkeys(names, "1"))[0].warnings


def test_every_name_is_recognised_in_lower_case_or_with_a_letter_doubled():
    names = [name for name in setting_names() if not name.startswith("NGROK_")]
    for misspell in (str.lower, lambda name: name + name[-1]):
        expected = {f"{misspell(name)} is not a setting. Did you mean {name}?" for name in names}
        assert set(warnings(*map(misspell, names))) == expected


@pytest.mark.parametrize(
    ("given", "meant"),
    [("TELEGRAM_TOKEN", "TELEGRAM_BOT_TOKEN"), ("WHATSAPP_TOKEN", "WHATSAPP_ACCESS_TOKEN")],
)
def test_a_shortened_name_is_recognised_although_its_platform_is_off(given, meant):
    assert warnings(given) == [f"{given} is not a setting. Did you mean {meant}?"]


def test_other_programs_variables_get_no_warning():
    assert not warnings("SLACK_WEBHOOK_URL", "THREADLINE_PORT", "THREADLINE_SERVICE_HOST")


@pytest.mark.parametrize("value", ["?", "-1", "[]", "http://a:port/"])
def test_no_complaint_is_in_the_validators_own_words(value):
    with pytest.raises(ConfigError) as raised:
        GATEWAY.load(dict.fromkeys(GATEWAY.names(), value))
    for line in str(raised.value).splitlines():
        name, cause = line.split(": ", 1)
        assert name in GATEWAY.names() and cause.startswith(("must ", "unknown value. "))
        assert not any(word in cause for word in ("parse", "cast", "table"))


@pytest.mark.parametrize("token", ["Bearer abc", "“abc”", "ab c"])
def test_a_token_that_was_pasted_with_more_is_refused(token):
    names = {name for name in GATEWAY.names() if name.endswith("_TOKEN")}
    assert GATEWAY.faults(dict.fromkeys(names, token)).keys() == names


def test_a_tilde_in_a_path_is_the_home_folder(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    (folder / "bots.toml").write_text('[agents.help]\nurl = "http://127.0.0.1:9/"')
    paths = {"THREADLINE_DATA_DIR": "~/data", "THREADLINE_CONFIG": "~/bots.toml"}
    config, problems = examine_config(paths)
    assert (config.settings.data_dir, list(config.agents)) == (folder / "data", ["help"])
    assert not problems


@pytest.mark.parametrize("platform", platforms())
def test_a_half_set_account_in_the_file_is_told_of_keys_and_not_of_variables(folder, platform):
    fields = platforms()[platform].settings.model_fields
    lines = [f'{name} = {{ env = "T" }}' for name, field in fields.items() if field.is_required()]
    for kept in (lines, lines[:1]):
        (folder / "threadline.toml").write_text("\n".join([f"[accounts.{platform}.shop]", *kept]))
        _, problems = examine_config({"T": "123:abc"})
        assert f"{platform.upper()}_" not in "".join(problems)
    assert problems
