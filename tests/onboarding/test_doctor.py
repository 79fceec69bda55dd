from itertools import pairwise

import pytest

from gateway.config import load_config
from gateway.simulators.simulator import Fault
from tests.onboarding.support import free_port

pytestmark = pytest.mark.realtime


def failures(outcome):
    lines = outcome.text.splitlines()
    found = [pair for pair in pairwise(lines) if "FAIL" in pair[0]]
    assert all("Fix: " in fix for _, fix in found)
    assert outcome.code == bool(found)
    return [" ".join(pair) for pair in found]


async def test_a_sound_gateway_passes_while_it_runs_and_starts_no_run(start, simulate, threadline):
    world = await start("slack", "teams")
    settings = world.environment() | {"THREADLINE_PUBLIC_URL": world.url}
    outcome = await threadline("doctor", **settings)
    assert not failures(outcome), outcome.text
    assert f"{world.url}/webhooks/teams" in outcome.text and "in the workspace" in outcome.text
    assert not world.agent.runs

    assert not failures(await threadline("doctor", "--run", **settings))
    assert len(world.agent.runs) == 1
    world.agent.will({"type": "RUN_ERROR", "message": "no model"})
    [failure] = failures(await threadline("doctor", "--run", **settings))
    assert "no model" in failure


async def test_every_problem_is_told_at_once_with_no_secret(simulate, agent, threadline, folder):
    slack, telegram, webex = [await simulate(name) for name in ("slack", "telegram", "webex")]
    telegram.updates.url = f"https://deployed.example/{telegram.token}"
    webex.faults.append(Fault("outage", times=9, when=lambda call: True))
    await agent.go_down()
    (folder / "a-file").touch()
    sound = slack.environment() | telegram.environment() | webex.environment()
    sound |= {
        "SLACK_BOT_TOKEN": "xoxb-wrong-token",
        "THREADLINE_AGENT_URL": agent.url,
        "THREADLINE_DATA_DIR": "a-file",
        "THREADLINE_PUBLIC_URL": f"http://127.0.0.1:{free_port()}",
    }
    broken = {"THREADLINE_MAX_RUNS": "many", "TEAMS_APP_ID": "a1", "THREADLINE_LOG_LEVL": "info"}
    outcome = await threadline("doctor", **sound, **broken)
    told = failures(outcome)
    causes = (
        *("THREADLINE_MAX_RUNS", "TEAMS_APP_PASSWORD", "THREADLINE_DATA_DIR", "start the agent"),
        *("start `threadline serve`", "SLACK_BOT_TOKEN", "--take-over", "a call to Webex failed"),
    )
    assert [sum(cause in line for line in told) for cause in causes] == [1] * len(told), told
    assert "Did you mean THREADLINE_LOG_LEVEL?" in outcome.text
    assert not any(secret in outcome.text for secret in load_config(sound).secrets())


async def test_every_agent_and_account_of_the_file_is_checked(simulate, agent, threadline, folder):
    sim = await simulate("telegram")
    (folder / "threadline.toml").write_text(f"""
        [agents.billing]
        url = "{agent.url}"
        [agents.travel]
        url = "{agent.url}missing"
        [accounts.telegram.support]
        bot_token = {{ env = "SUPPORT_TOKEN" }}
        api_url = "{sim.url}"
        polling = true
    """)
    outcome = await threadline("doctor", "--run", SUPPORT_TOKEN=sim.token)
    [failure] = failures(outcome)
    assert "'travel'" in failure and "404" in failure
    assert "'billing' answered" in outcome.text
    assert "telegram/support\n  ok    signed in as @" in outcome.text


async def test_a_broker_that_cannot_be_used_is_reported(threadline):
    unknown = "smoke://user:hunter22@signals"
    outcome = await threadline(
        "doctor", THREADLINE_QUEUE_URL=unknown, THREADLINE_DATABASE_URL=unknown
    )
    assert any("broker" in line and "THREADLINE_QUEUE_URL" in line for line in failures(outcome))
    assert "hunter22" not in outcome.text


async def test_an_empty_folder_is_sent_to_init(threadline):
    told = failures(await threadline("doctor"))
    assert told and all("threadline init" in line for line in told)
