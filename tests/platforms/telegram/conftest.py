import pytest

from adapters.pool import Pool
from adapters.telegram.settings import TelegramSettings
from gateway.simulators.telegram import TelegramSimulator


@pytest.fixture
def telegram(start):
    """`start`, with lower-case keywords for the simulator's switches."""

    async def start_telegram(**options):
        simulator = TelegramSimulator()
        for name in [name for name in options if name.islower()]:
            assert hasattr(simulator, name)
            setattr(simulator, name, options.pop(name))
        return await start(simulator, **options)

    return start_telegram


@pytest.fixture
async def sim():
    async with TelegramSimulator() as simulator:
        yield simulator


@pytest.fixture
async def pool():
    pool = Pool()
    yield pool
    await pool.close()


@pytest.fixture
def settings(sim):
    return TelegramSettings(bot_token=sim.token, webhook_secret="ours", api_url=sim.url)
