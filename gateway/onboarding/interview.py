"""`init`: the agent, then each platform, then the public address if one is needed."""

import difflib
from collections.abc import Sequence

import typer
from pydantic import BaseModel

from adapters.contract.platform import Platform
from adapters.contract.setup import Finding
from gateway.config import (
    AccountConfig,
    examine_config,
    is_on,
    load_settings,
    prefix_of,
)
from gateway.errors import OperatorError
from gateway.logs import keep_out_of_logs
from gateway.onboarding import tunnel
from gateway.onboarding.agents import LET_US_IN, check_agents, import_agents
from gateway.onboarding.draft import ENV_FILE, Draft, prompt, with_pool
from gateway.onboarding.enrolment import Enrolment
from gateway.onboarding.fields import fault_in
from gateway.onboarding.findings import show, show_heading
from gateway.platforms import platforms
from gateway.settings import PREFIX, Settings

_AGENT_URL, _AGENT = f"{PREFIX}AGENT_URL", f"{PREFIX}AGENT"
_PUBLIC_URL = f"{PREFIX}PUBLIC_URL"
_AUTHTOKEN = f"{tunnel.PREFIX}AUTHTOKEN"


def variables() -> list[str]:
    """The name of every setting."""
    models: dict[str, type[BaseModel]] = {PREFIX: Settings, tunnel.PREFIX: tunnel.TunnelSettings}
    models |= {prefix_of(platform): platform.settings for platform in platforms().values()}
    return [
        f"{prefix}{name.upper()}" for prefix, model in models.items() for name in model.model_fields
    ]


def platform_named(name: str) -> Platform:
    if name.lower() not in platforms():
        raise OperatorError(f"There is no platform {name!r}. Choose from {', '.join(platforms())}.")
    return platforms()[name.lower()]


def interview(draft: Draft, chosen: Sequence[Platform], webhook: bool | None) -> None:
    _check_flags(draft)
    _set_up_agent(draft)
    accounts = []
    for platform in _choose_platforms(draft, chosen):
        if account := Enrolment(draft, platform, webhook).run():
            accounts.append(account)
            # Typed credentials outlast a Ctrl-C at the next platform. A script gets all or nothing.
            if draft.asks:
                draft.save()
    needs_address = any(account.settings.uses_webhook for account in accounts)
    if needs_address and draft.asks and _PUBLIC_URL not in draft.given:
        _ask_for_address(draft)
    draft.save()
    _show_next_steps(draft, accounts, needs_address and _PUBLIC_URL not in draft.environment)


def _check_flags(draft: Draft) -> None:
    known = variables()
    for name in draft.given:
        if name not in known:
            near = difflib.get_close_matches(name.upper(), known, 1)
            hint = f"Did you mean {near[0]}?" if near else "See .env.example."
            raise OperatorError(f"{name} is not a setting. {hint}")
    load_settings({name: value for name, value in draft.given.items() if value})


def _set_up_agent(draft: Draft) -> None:
    show_heading("Agent")
    for name in draft.values(Settings, PREFIX):
        if name.startswith("agent") or name == "public_url":
            variable = f"{PREFIX}{name.upper()}"
            draft.changes[variable] = draft.environment[variable]
    if draft.asks and not draft.given.keys() & {_AGENT_URL, _AGENT}:
        _ask_for_agent(draft)
    elif draft.given.get(_AGENT_URL) or draft.given.get(_AGENT):
        draft.changes |= dict.fromkeys({_AGENT_URL, _AGENT} - draft.given.keys())
    if not examine_config(draft.environment)[0].agents:
        show(Finding(f"there is no agent yet: `serve` needs {_AGENT_URL}", is_note=True))
        return
    if not draft.checks:
        return
    findings = _check_agent(draft)
    if draft.asks and _AGENT_URL in draft.environment and findings[0].fix == LET_US_IN:
        show(findings[0])
        draft.ask(Settings, PREFIX, "agent_protocol", "agui")
        draft.ask(Settings, PREFIX, "agent_token", "none")
        findings = _check_agent(draft)
    for finding in findings:
        # An agent that is not running yet is no reason to stop here.
        text = f"{finding.text.rstrip('.')}. Before `serve`, {finding.fix}"
        show(Finding(text, is_note=True) if finding.fix else finding)


def _ask_for_agent(draft: Draft) -> None:
    typer.echo(
        "  Its AG-UI URL, such as http://localhost:9000/, or a Python agent as module:object"
    )
    current = draft.environment.get(_AGENT_URL) or draft.environment.get(_AGENT)
    while answer := prompt(current, "later"):
        module, _, name = answer.partition(":")
        if all(part.isidentifier() for part in (*module.split("."), *name.split("."))):
            draft.changes |= {_AGENT: answer, _AGENT_URL: None}
            return
        if not (fault := fault_in(Settings, "agent_url", {"agent_url": answer})):
            draft.changes |= {_AGENT_URL: answer, _AGENT: None}
            return
        typer.secho(f"  That is not valid: {fault}.", fg="red")


def _check_agent(draft: Draft) -> list[Finding]:
    config, _ = examine_config(draft.environment)
    keep_out_of_logs(config.secrets())
    import_agents(config)
    return with_pool(lambda pool: check_agents(config, pool))


def _choose_platforms(draft: Draft, chosen: Sequence[Platform]) -> list[Platform]:
    offered = list(platforms().values())
    flagged = [each for each in offered if each in chosen or is_on(each, draft.given)]
    configured = [each for each in offered if is_on(each, draft.environment)]
    if flagged or not draft.asks:
        if not (flagged or configured or draft.given):
            raise OperatorError(
                "There is nothing to set up. Run `threadline init` in a terminal to be asked, "
                "or see `threadline init --help` for its flags."
            )
        return flagged or configured
    show_heading("Platforms")
    for number, each in enumerate(offered, 1):
        typer.echo(f"  {number}. {each.name}{' (set up)' if each in configured else ''}")
    typer.echo("  Which ones? Give names or numbers.")
    by_number = {str(number): each for number, each in enumerate(offered, 1)}
    while True:
        words = prompt(None, "none").replace(",", " ").split()
        try:
            picked = [by_number.get(word) or platform_named(word) for word in words]
            return list(dict.fromkeys(picked))
        except OperatorError as error:
            typer.secho(f"  {error}", fg="red")


def _ask_for_address(draft: Draft) -> None:
    show_heading("Public address")
    draft.ask(Settings, PREFIX, "public_url", "a tunnel through ngrok")
    if _PUBLIC_URL not in draft.environment:
        draft.ask(tunnel.TunnelSettings, tunnel.PREFIX, "authtoken", "an ngrok agent that you run")
        if _AUTHTOKEN in draft.environment:
            draft.ask(tunnel.TunnelSettings, tunnel.PREFIX, "domain", "whichever ngrok picks")


def _show_next_steps(draft: Draft, accounts: Sequence[AccountConfig], with_tunnel: bool) -> None:
    show_heading(f"Wrote {ENV_FILE}, which only you can read. Next:")
    steps = {f"serve{' --tunnel' if with_tunnel else ''}": "then write to the bot"}
    for platform in (account.platform for account in accounts if account.platform.manifest):
        steps[f"manifest {platform.name}"] = "if the app is not installed yet"
    steps["doctor"] = "if the bot stays silent"
    for command, purpose in steps.items():
        typer.echo(f"  threadline {command.ljust(16)}  # {purpose}")
    if with_tunnel and _AUTHTOKEN not in draft.environment:
        typer.echo(f"  --tunnel needs `ngrok http 8000` running, or {_AUTHTOKEN}.")
    elif with_tunnel:
        typer.echo(f"  --tunnel needs the ngrok extra: `{tunnel.INSTALL}`.")
