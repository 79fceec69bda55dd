"""`threadline serve`."""

from typing import Annotated, Literal

import typer


def serve(
    host: Annotated[
        str, typer.Option(metavar="HOST", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="PORT", min=0, max=65535, help="The port to listen on.")
    ] = 8000,
    tunnel: Annotated[
        bool, typer.Option("--tunnel", help="Get a public address from ngrok, and register it.")
    ] = False,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Take bots whose webhooks point elsewhere.")
    ] = False,
    role: Annotated[
        Literal["all", "ingress", "worker"] | None,
        typer.Option(help="What this node does, in place of THREADLINE_ROLE."),
    ] = None,
) -> None:
    """Run the gateway."""
    from gateway.process import run_gateway

    run_gateway(host, port, with_tunnel=tunnel, take_over=take_over, role=role)
