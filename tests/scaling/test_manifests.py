"""The deployment files agree with the code."""

from pathlib import Path

import yaml

from gateway.app import create_app
from gateway.queue.transports import open_transport
from gateway.settings import Settings
from gateway.variables import GATEWAY

MANIFESTS = Path(__file__).parents[2] / "manifests"
GRACE_SECONDS = Settings().grace_seconds


def read(path):
    return yaml.safe_load((MANIFESTS / path).read_text())


def test_the_compose_file_gives_each_role_valid_settings_and_time_to_leave():
    services = read("cluster/compose.yaml")["services"]
    for role in ("ingress", "worker"):
        node = services[role]
        given = {
            name: value.replace(":?set it in .env", "")
            for name, value in node["environment"].items()
        }
        assert {name.removeprefix(GATEWAY.prefix).lower() for name in given} <= set(
            Settings.model_fields
        )
        assert open_transport(GATEWAY.load(given)).name == "NATS"
        assert node["command"][-2:] == ["--role", role]
        assert int(node["stop_grace_period"].removesuffix("s")) > GRACE_SECONDS + 5


def test_kubernetes_probes_real_routes_and_outwaits_the_grace_period():
    pod = read("kubernetes/node/deployment.yaml")["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    app = create_app(environment={"THREADLINE_AGENT_URL": "http://127.0.0.1:1/"})
    probed = {each["httpGet"]["path"] for name, each in container.items() if name.endswith("Probe")}
    assert probed == {"/healthz", "/readyz"} <= {route.path for route in app.routes}
    pause = int(container["lifecycle"]["preStop"]["exec"]["command"][-1])
    assert pod["terminationGracePeriodSeconds"] > pause + GRACE_SECONDS + 5
