import pytest

from gateway import ConfigError, create_app
from gateway.environment import read_env_file

GOOD = {
    "THREADLINE_AGENT_URL": "http://127.0.0.1:9/",
    "TELEGRAM_BOT_TOKEN": "123456:secret-token",
    "TELEGRAM_WEBHOOK_SECRET": "webhook-secret",
}
GMAIL = dict.fromkeys(("GMAIL_CLIENT_ID", "GMAIL_CLIENT_SECRET", "GMAIL_REFRESH_TOKEN"), "x")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"THREADLINE_AGENT_URL": None}, "THREADLINE_AGENT_URL"),
        ({"THREADLINE_AGENT_URL": "localhost:9000"}, "THREADLINE_AGENT_URL"),
        ({"THREADLINE_AGENT_URL": "http://localhost:port"}, "THREADLINE_AGENT_URL"),
        ({"THREADLINE_AGENT_HEADERS": "X-Key: secret-token"}, "THREADLINE_AGENT_HEADERS"),
        ({"THREADLINE_RERUN": "sometimes"}, "THREADLINE_RERUN"),
        ({"THREADLINE_MAX_RUNS": "0"}, "THREADLINE_MAX_RUNS"),
        ({"TELEGRAM_WEBHOOK_SECRET": None}, "TELEGRAM_WEBHOOK_SECRET"),
        ({"TELEGRAM_BOT_TOKEN": None}, "TELEGRAM_BOT_TOKEN"),
        ({"TELEGRAM_API_URL": "http://telegram.example"}, "TELEGRAM_API_URL"),
        ({"SLACK_BOT_TOKEN": "xoxb-secret-token"}, "SLACK_SIGNING_SECRET"),
        ({"WHATSAPP_ACCESS_TOKEN": "secret-token"}, "WHATSAPP_APP_SECRET"),
        (GMAIL | {"GMAIL_API_URL": "http://127.0.0.1:9"}, "GMAIL_TOKEN_URL"),
        ({"TEAMS_APP_PASSWORD": "secret-token"}, "TEAMS_APP_ID"),
    ],
)
def test_a_bad_setting_stops_the_start_by_name_and_quotes_no_value(change, named):
    environment = {name: value for name, value in (GOOD | change).items() if value}
    with pytest.raises(ConfigError, match=named) as raised:
        create_app(environment=environment)
    assert "secret-token" not in str(raised.value)


def test_a_misspelt_setting_is_pointed_out(caplog):
    create_app(environment=GOOD | {"TELEGRAM_ALLOWED": "1"})
    assert "Did you mean TELEGRAM_ALLOW?" in caplog.text


@pytest.mark.parametrize(
    "saved",
    [
        b"A=x$y\nB=1, 2\n",
        b"\xef\xbb\xbfA=x$y\r\nB=1, 2\r\n",
        b"# note\n\n A = 'x$y' \nexport B=\"1, 2\" # two",
        b"A=x$y\rB=1, 2\r",
    ],
)
def test_an_env_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / ".env").write_bytes(saved)
    assert read_env_file(tmp_path / ".env") == {"A": "x$y", "B": "1, 2"}


@pytest.mark.parametrize(
    ("saved", "cause"),
    [("A=1\n".encode("utf-16"), "UTF-8"), (b'A=1\n\nB="open\n', "line 3"), (b"A: 1\n", "line 1")],
)
def test_an_env_file_that_cannot_be_read_names_the_cause(tmp_path, saved, cause):
    (tmp_path / ".env").write_bytes(saved)
    with pytest.raises(ConfigError, match=cause):
        read_env_file(tmp_path / ".env")
