import io
import json
import struct
import zipfile
import zlib
from pathlib import Path

import pytest

from adapters.contract.setup import ManifestOptions
from adapters.pool import Pool
from adapters.teams.manifest import app_package
from adapters.teams.settings import TeamsSettings
from adapters.teams.setup import TeamsSetup
from gateway.simulators.simulator import Fault
from gateway.simulators.teams import TeamsSimulator

DEFAULTS = Path(__file__).parents[3] / "manifests" / "teams"
URL = "https://bot.example/webhooks/teams"


@pytest.fixture
async def sim():
    async with TeamsSimulator() as sim:
        yield sim


@pytest.fixture
async def setup(sim):
    pool = Pool()
    values = {k.removeprefix("TEAMS_").lower(): v for k, v in sim.environment().items()}
    yield lambda **changes: TeamsSetup(TeamsSettings(**values | changes), pool)
    await pool.close()


async def test_good_credentials_name_the_app(setup):
    (finding,) = await setup().check_credentials()
    assert setup().settings.app_id in finding.text and not finding.fix


@pytest.mark.parametrize(
    ("changes", "fix"),
    [
        ({"app_password": "wrong-secret"}, "not its Secret ID"),
        ({"app_id": "another-app"}, "check TEAMS_APP_ID"),
        ({"tenant_id": ""}, "TEAMS_ALLOW"),
        ({"tenant_id": "alder.example"}, "Directory (tenant) ID"),
    ],
)
async def test_a_wrong_setting_comes_with_its_fix(setup, changes, fix):
    finding = (await setup(**changes).check_credentials())[-1]
    assert fix in finding.fix and "wrong-secret" not in finding.text


async def test_the_webhook_needs_an_address_and_the_signing_keys(setup, sim):
    assert "THREADLINE_PUBLIC_URL" in (await setup().check_webhook(None))[0].fix
    for finding in (*await setup().check_webhook(URL), await setup().register(URL, False)):
        assert URL in finding.text and not finding.fix
    sim.faults.append(Fault("outage", when=lambda call: True))
    assert "TEAMS_OPENID_URL" in (await setup().check_webhook(URL))[0].fix


def package(**options):
    archive = zipfile.ZipFile(io.BytesIO(app_package(ManifestOptions(**options)).data))
    return {name: archive.read(name) for name in archive.namelist()}


def picture(png):
    """Size and pixels, as compressors differ."""
    return struct.unpack_from(">II", png, 16), zlib.decompress(png[41:-16])


def test_the_default_package_is_the_one_in_the_repository():
    files = package(values={"app_id": "00000000-0000-0000-0000-000000000000"})
    assert set(files) == {path.name for path in DEFAULTS.iterdir()}
    assert json.loads(files["manifest.json"]) == json.loads(
        (DEFAULTS / "manifest.json").read_text()
    )
    for name, size in (("color.png", 192), ("outline.png", 32)):
        assert picture(files[name]) == picture((DEFAULTS / name).read_bytes())
        assert picture(files[name])[0] == (size, size)


def test_the_package_carries_the_app_id_the_name_and_the_address():
    files = package(name='Ask "Alder"', webhook_url=URL, values={"app_id": "app-1"})
    manifest = json.loads(files["manifest.json"])
    assert (manifest["bots"][0]["botId"], manifest["name"]["short"]) == ("app-1", 'Ask "Alder"')
    assert manifest["developer"]["websiteUrl"] == "https://bot.example/"


def test_a_package_says_what_it_lacks():
    with pytest.raises(ValueError, match="TEAMS_APP_ID"):
        package()
    with pytest.raises(ValueError, match="30 characters"):
        package(name="x" * 31, values={"app_id": "app-1"})
