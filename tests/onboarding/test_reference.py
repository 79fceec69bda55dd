"""The example, the docs and the deployment files say what the code says."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from adapters.contract.settings import AccountSettings
from gateway.environment import read_env_file
from gateway.onboarding.interview import setting_names
from gateway.platforms import platforms
from gateway.settings import Settings
from gateway.variables import GATEWAY, is_on, variables_of

ROOT = Path(__file__).parents[2]
EXAMPLE = dict(re.findall(r"(?m)^# (\w+)=(.*)$", (ROOT / ".env.example").read_text()))
COMMON = {name.upper() for name in AccountSettings.model_fields}


def rows(page):
    """Each setting in the first column of a table, with the second."""
    lines = re.findall(r"(?m)^\| (`.*?) \| (.*?) ?\|", page)
    return [(name, second) for first, second in lines for name in re.findall(r"`(\S+)`", first)]


def test_the_example_names_every_setting_once_and_turns_nothing_on():
    listed = re.findall(r"(?m)^# (\w+)=", (ROOT / ".env.example").read_text())
    assert sorted(listed) == sorted(setting_names())
    assert read_env_file(ROOT / ".env.example") == {}


def test_the_examples_values_are_the_defaults():
    values = {name: value for name, value in EXAMPLE.items() if value}
    assert GATEWAY.load(values) == Settings()
    assert not any(is_on(platform, values) for platform in platforms().values())


def test_the_example_describes_each_gateway_setting_as_its_errors_do():
    example = (ROOT / ".env.example").read_text().lower()
    for name, field in Settings.model_fields.items():
        assert f"## {field.description}\n# {GATEWAY.name(name)}=".lower() in example


def test_the_settings_page_names_every_gateway_setting_once_with_its_default():
    expected = [name for name in setting_names() if name.startswith(("THREADLINE_", "NGROK_"))]
    listed = rows((ROOT / "docs/settings.md").read_text())
    names = [*expected, *(f"<PLATFORM>_{name}" for name in COMMON)]
    assert sorted(name for name, _ in listed) == sorted(names)
    for name in expected:
        assert dict(listed)[name] == (f"`{EXAMPLE[name]}`" if EXAMPLE[name] else "none"), name


@pytest.mark.parametrize("platform", platforms().values(), ids=platforms())
def test_a_platforms_page_names_its_own_settings(platform):
    page = (ROOT / f"docs/platforms/{platform.name}.md").read_text()
    table = page.partition("## Settings")[2].partition("\n## ")[0]
    listed = {name.removeprefix(variables_of(platform).prefix) for name, _ in rows(table)} - {""}
    assert listed | COMMON == {name.upper() for name in platform.settings.model_fields}


def test_the_image_gets_every_package_and_runs_serve_without_root():
    dockerfile = (ROOT / "Dockerfile").read_text()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    copied = " ".join(re.findall(r"(?m)^COPY (?!--)(.*) \S+$", dockerfile)).split()
    admitted = re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text())
    needed = {*packages, "pyproject.toml", project["project"]["readme"]}
    assert set(copied) == set(admitted) == needed
    assert int(re.search(r"(?m)^USER (\d+)", dockerfile)[1]) > 0
    assert json.loads(re.search("ENTRYPOINT (.*)", dockerfile)[1]) == [
        *project["project"]["scripts"]
    ]


def test_compose_waits_for_running_replies():
    compose = (ROOT / "manifests/compose.yaml").read_text()
    assert int(re.search(r"stop_grace_period: (\d+)s", compose)[1]) > Settings().grace_seconds
    assert set(re.findall(r"THREADLINE_\w+", compose)) <= set(setting_names())
