"""`threadline init`."""

import sys
from typing import Annotated

import typer

from gateway.cli.flags import check_flags
from gateway.cli.interruption import interruptible
from gateway.errors import OperatorError


def init(
    agent_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The agent's AG-UI endpoint.")
    ] = None,
    platform: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A platform to set up. Repeat it for several."),
    ] = None,
    allow: Annotated[
        str | None,
        typer.Option(metavar="IDS", help="Who may talk to the bot on the one --platform."),
    ] = None,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="This server's public address.")
    ] = None,
    webhook: Annotated[
        bool | None,
        typer.Option(help="A webhook, or else polling or Socket Mode, where there is a choice."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Any setting. Give secrets as environment variables, which others cannot list.",
        ),
    ] = None,
    no_input: Annotated[
        bool, typer.Option("--no-input", help="Ask nothing, as when there is no terminal.")
    ] = False,
    no_check: Annotated[
        bool, typer.Option("--no-check", help="Contact neither the agent nor the platforms.")
    ] = False,
) -> None:
    """Set up the agent and the platforms, and write .env."""
    draft = None

    def farewell() -> str:
        kept = "What was finished is in .env" if draft and draft.is_saved else ".env is unchanged"
        return f"Stopped. {kept}."

    with interruptible(farewell):
        from gateway.onboarding.draft import Draft
        from gateway.onboarding.interview import interview, platform_named
        from gateway.variables import variables_of

        chosen = [platform_named(name) for name in platform or ()]
        flags = {"THREADLINE_AGENT_URL": agent_url, "THREADLINE_PUBLIC_URL": public_url}
        check_flags({name: value.strip() for name, value in flags.items() if value})
        if allow is not None:
            if len(chosen) != 1:
                raise OperatorError("--allow needs one --platform. For several, use --set.")
            flags[variables_of(chosen[0]).name("allow")] = allow
        for setting in settings or ():
            name, equals, value = setting.partition("=")
            if not equals:
                raise OperatorError("--set takes NAME=VALUE.")
            flags[name] = value
        given = {name: value.strip() for name, value in flags.items() if value is not None}
        draft = Draft(given, asks=not no_input and sys.stdin.isatty(), checks=not no_check)
        interview(draft, chosen, webhook)
