"""`threadline doctor`."""

from typing import Annotated

import typer


def doctor(
    run: Annotated[
        bool, typer.Option("--run", help="Also put one real question to each agent.")
    ] = False,
) -> None:
    """Check the settings, the store, the agents and the platforms."""
    from gateway.environment import read_environment
    from gateway.onboarding.doctor import examine

    failures = examine(read_environment(), run=run)
    if failures:
        typer.echo(f"\n{failures} {'check' if failures == 1 else 'checks'} failed.")
        raise typer.Exit(1)
    typer.echo("\nNo check failed.")
