"""A database and brokers of the tests' own, each on a free loopback port in a temporary folder."""

import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from tests.support.ports import Port

PASSWORD = "correct-horse"


class Missing(Exception):
    """The server is not installed here."""


def _program(name, *folders):
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    if not (found := shutil.which(name, path=path)):
        raise Missing(f"{name} is not installed")
    return found


def _needs(module):
    if not find_spec(module):
        raise Missing(f"the Python package {module} is not installed")


class Server:
    """Keeps its port and its folder from life to life."""

    stop_signal = signal.SIGKILL

    def __init__(self):
        self.process = None
        self.options = {}
        self._numbers = itertools.count()

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="threadline-server-"))
        self._port = Port()
        self.port = self._port.number
        try:
            self.install()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self._port.release()
        shutil.rmtree(self.folder)

    def install(self):
        pass

    def start(self):
        log, deadline = self.folder / "log", time.monotonic() + 60
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=output, stderr=output, **self.options
            )
        while not self.is_ready():
            assert self.process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)

    def is_ready(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1):
            return True
        return False

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()

    def restart(self, seconds=0):
        self.stop()
        time.sleep(seconds)
        self.start()

    @contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)  # Until then, some of its threads may go on.
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def new_name(self):
        return f"test{next(self._numbers)}"


class Postgres(Server):
    # No checkpoint is written, so the next start recovers as after a crash.
    stop_signal = signal.SIGQUIT

    def __init__(self, *, durable=False):
        super().__init__()
        self._durable = durable

    def install(self):
        _needs("psycopg")
        versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        initdb, self._postgres = (_program(name, *versions) for name in ("initdb", "postgres"))
        if os.getuid() == 0:  # PostgreSQL refuses to run as root.
            user = pwd.getpwnam("nobody")
            os.chown(self.folder, user.pw_uid, user.pw_gid)
            self.options = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        (secret := self.folder / "password").write_text(PASSWORD)
        secret.chmod(0o644)
        settings = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=scram-sha-256"]
        subprocess.run(
            [initdb, "data", "--username=threadline", "--pwfile=password", *settings],
            cwd=self.folder,
            check=True,
            capture_output=True,
            **self.options,
        )

    def command(self):
        place = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self._postgres, "-D", "data", *place, *([] if self._durable else ["-F"])]

    def is_ready(self):
        import psycopg

        with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True
        return False

    def url(self, database):
        return f"postgresql://threadline:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_url(self):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := self.new_name())}")
        return self.url(name)


class Nats(Server):
    def command(self):
        _needs("nats")
        place = ["-a", "127.0.0.1", "-p", str(self.port), "-js", "-sd", "data"]
        login = ["--user", "threadline", "--pass", PASSWORD]
        return [_program("nats-server", "/usr/sbin"), *place, *login]

    def new_url(self):
        return f"nats://threadline:{PASSWORD}@127.0.0.1:{self.port}/{self.new_name()}"


class Moto(Server):
    """An emulator of SQS and of API Gateway's connections."""

    def command(self):
        _needs("moto")
        self.options = {"env": self.environment()}
        return [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(self.port)]

    @property
    def endpoint(self):
        return f"http://127.0.0.1:{self.port}"

    def environment(self):
        """For every process with an AWS client, so that none can look beyond this server."""
        return {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL_APIGATEWAYMANAGEMENTAPI": self.endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def new_url(self):
        return f"sqs://{self.new_name()}?region=us-east-1&endpoint={self.endpoint}"


_MOCK_CLUSTER = """
import pathlib, signal, confluent_kafka
holder = confluent_kafka.Producer({"test.mock.num.brokers": 1})
pathlib.Path("draft").write_text(str(holder.list_topics(timeout=30).brokers[1].port))
pathlib.Path("draft").rename("port")
signal.pause()
"""


class Kafka(Server):
    """librdkafka's mock cluster, which chooses its own port and so cannot be restarted."""

    def command(self):
        _needs("confluent_kafka")
        return [sys.executable, "-c", _MOCK_CLUSTER]

    def is_ready(self):
        with suppress(FileNotFoundError):
            self.port = int((self.folder / "port").read_text())
            return True
        return False

    def new_url(self):
        # It knows no request to create a topic, and sits out a fetch's wait even if data comes.
        options = "allow.auto.create.topics=true&fetch.wait.max.ms=20"
        return f"kafka://127.0.0.1:{self.port}/{self.new_name()}?{options}"
