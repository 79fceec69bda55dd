"""The three gateways as processes, and the installation of the two peers."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.process import GatewayProcess

THREADLINE, CHAT_SDK, PYTHON_PORT = "Threadline", "Chat SDK", "Python port"
# The newest adapters, and the core that they ask for: any other would be loaded beside it.
NODE_PACKAGES = (
    "chat@4.48.0",
    "@chat-adapter/slack@4.48.0",
    "@chat-adapter/telegram@4.48.0",
    "@chat-adapter/state-memory@4.48.0",
)
PYTHON_PACKAGE = "chat-sdk[slack,telegram]==0.4.41"

_GLUE = Path(__file__).parent / "peers"
_INSTALLED = Path(__file__).parent / ".peers"
_NODE, _PYTHON = _INSTALLED / "node", _INSTALLED / "python"
_COMMANDS = {
    CHAT_SDK: ("node", _NODE / "chat_sdk.mjs"),
    PYTHON_PORT: (_PYTHON / "bin/python", _GLUE / "python_port.py"),
}


def install_peers():
    if not shutil.which("npm"):
        sys.exit("Chat SDK needs Node 26 or later. Install it, or pass --alone.")
    _NODE.mkdir(parents=True, exist_ok=True)
    # Node looks for packages beside the script.
    shutil.copy(_GLUE / "chat_sdk.mjs", _NODE)
    npm = ("npm", "install", "--prefix", _NODE, "--loglevel=error", "--prefer-offline")
    quietly = ("--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund")
    uv = (sys.executable, "-m", "uv", "--quiet")
    commands = [(*npm, *quietly, *NODE_PACKAGES)]
    if not _PYTHON.exists():
        commands.append((*uv, "venv", "--python", sys.executable, _PYTHON))
    commands.append((*uv, "pip", "install", "--python", _PYTHON / "bin/python", PYTHON_PACKAGE))
    for command in commands:
        if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
            sys.exit("The peers could not be installed. Chat SDK needs Node 26.")


def processor_seconds(pid):
    """Of a process and of its children, living or ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(map(processor_seconds, children))


class Measured(GatewayProcess):
    """`threadline serve` or a peer, with what it has used. Linux only."""

    def __init__(self, name, folder, environment):
        super().__init__(folder, environment)
        self.name = name

    async def launch(self):
        if self.name == THREADLINE:
            return await super().launch()
        self.process = await asyncio.create_subprocess_exec(
            *_COMMANDS[self.name],
            cwd=self.folder,
            env={"PATH": os.environ["PATH"], "PORT": str(self.port), **self.environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self._reading = asyncio.create_task(self._read(self.process.stdout))
        return None

    @property
    def processor_seconds(self):
        return processor_seconds(self.process.pid)

    @property
    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6
