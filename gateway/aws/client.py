"""A boto3 client that keeps off the event loop and gives up soon."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import boto3
from botocore.config import Config

_THREADS = 16
_CONFIG = Config(
    connect_timeout=2,
    read_timeout=5,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=_THREADS,
)


class AwsClient:
    """Credentials come from where the AWS SDK looks for them."""

    def __init__(self, service: str, region: str | None, endpoint: str | None) -> None:
        self._options = {"service_name": service, "region_name": region, "endpoint_url": endpoint}
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix=service)
        self._making = threading.Lock()
        self._client: Any = None

    async def call(self, operation: str, **arguments: object) -> Any:
        work = partial(self._call, operation, arguments)
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _call(self, operation: str, arguments: dict[str, object]) -> Any:
        with self._making:
            self._client = self._client or boto3.Session().client(config=_CONFIG, **self._options)
        return getattr(self._client, operation)(**arguments)


def error_code(error: Exception) -> str:
    return str(getattr(error, "response", {}).get("Error", {}).get("Code", ""))
