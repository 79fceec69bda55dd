"""`init`: the agent, then each platform, then the public address if one is needed."""

import difflib
from collections.abc import Mapping, Sequence

import typer

from adapters.contract.platform import Platform
from adapters.contract.setup import Finding
from gateway.config import AccountConfig, examine_config
from gateway.environment import ENV_FILE
from gateway.errors import OperatorError
from gateway.logs import keep_out_of_logs
from gateway.onboarding import tunnel
from gateway.onboarding.agents import LET_US_IN, check_agents, import_agents
from gateway.onboarding.draft import Draft, complain, prompt, with_pool
from gateway.onboarding.enrolment import Enrolment
from gateway.onboarding.findings import show, show_heading
from gateway.platforms import platforms
from gateway.variables import GATEWAY, is_on, variables_of

_AGENT_URL, _AGENT = GATEWAY.name("agent_url"), GATEWAY.name("agent")
_PUBLIC_URL = GATEWAY.name("public_url")
_AUTHTOKEN = tunnel.NGROK.name("authtoken")


def setting_names() -> list[str]:
    groups = (GATEWAY, tunnel.NGROK, *map(variables_of, platforms().values()))
    return [name for variables in groups for name in variables.names()]


def platform_named(name: str) -> Platform:
    if name.lower() not in platforms():
        raise OperatorError(f"There is no platform {name!r}. Choose from {', '.join(platforms())}.")
    return platforms()[name.lower()]


def interview(draft: Draft, chosen: Sequence[Platform], webhook: bool | None) -> None:
    _check_given(draft, chosen)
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


def _check_given(draft: Draft, chosen: Sequence[Platform]) -> None:
    known = setting_names()
    for name in draft.given:
        if name not in known:
            near = difflib.get_close_matches(name.upper(), known, 1)
            hint = f"Did you mean {near[0]}?" if near else "See .env.example."
            raise OperatorError(f"{name} is not a setting. {hint}")
    GATEWAY.load({name: value for name, value in draft.given.items() if value})
    for warning in examine_config(draft.environment)[0].warnings:
        show(Finding(warning, is_note=True))
    if not (draft.asks or draft.given or chosen or _turned_on(draft.environment)):
        raise OperatorError(
            "There is nothing to set up. Run `threadline init` in a terminal to be asked, "
            "or see `threadline init --help` for its flags."
        )


def _turned_on(environment: Mapping[str, str]) -> list[Platform]:
    return [each for each in platforms().values() if is_on(each, environment)]


def _set_up_agent(draft: Draft) -> None:
    show_heading("Agent")
    draft.adopt(name for name in GATEWAY.names() if name.startswith((_AGENT, _PUBLIC_URL)))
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
        draft.ask(GATEWAY, "agent_protocol", "agui")
        draft.ask(GATEWAY, "agent_token", "none")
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
        if not (fault := GATEWAY.faults({_AGENT_URL: answer}).get(_AGENT_URL)):
            draft.changes |= {_AGENT_URL: answer, _AGENT: None}
            return
        complain(f"That is not valid: {fault}")


def _check_agent(draft: Draft) -> list[Finding]:
    config, _ = examine_config(draft.environment)
    keep_out_of_logs(config.secrets())
    import_agents(config)
    return with_pool(lambda pool: check_agents(config, pool))


def _choose_platforms(draft: Draft, chosen: Sequence[Platform]) -> list[Platform]:
    offered = list(platforms().values())
    flagged = [each for each in offered if each in chosen or is_on(each, draft.given)]
    configured = _turned_on(draft.environment)
    if flagged or not draft.asks:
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
            complain(str(error))


def _ask_for_address(draft: Draft) -> None:
    show_heading("Public address")
    draft.ask(GATEWAY, "public_url", "a tunnel through ngrok")
    if _PUBLIC_URL not in draft.environment:
        draft.ask(tunnel.NGROK, "authtoken", "an ngrok agent that you run")
        if _AUTHTOKEN in draft.environment:
            draft.ask(tunnel.NGROK, "domain", "whichever ngrok picks")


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
