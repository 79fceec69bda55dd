"""The part of `init` that sets up one platform, from what its settings declare."""

import asyncio
import secrets
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

import typer

from adapters.contract.errors import PlatformError
from adapters.contract.inbound import Sender
from adapters.contract.platform import Platform
from adapters.contract.setup import Finding, MeetsSenders, Setup
from adapters.pool import Pool
from gateway.config import AccountConfig, ConfigError, load_account, prefix_of
from gateway.errors import OperatorError
from gateway.logs import keep_out_of_logs
from gateway.onboarding.draft import Draft, with_pool
from gateway.onboarding.fields import is_secret, mark, way_without_webhook
from gateway.onboarding.findings import (
    found,
    nobody_admitted,
    one_line,
    setup_of,
    show,
    show_heading,
)
from gateway.terminal.escapes import printable

_MEETING_SECONDS = 120
_NO = ("0", "f", "false", "n", "no", "off")


class Enrolment:
    def __init__(self, draft: Draft, platform: Platform, webhook: bool | None) -> None:
        self._draft = draft
        self._platform = platform
        self._webhook = webhook
        self._model = platform.settings
        self._prefix = prefix_of(platform)

    def run(self) -> AccountConfig | None:
        """None if it was given up, and then its settings are as they were."""
        draft, platform = self._draft, self._platform
        before = dict(draft.changes)
        show_heading(platform.title)
        if draft.asks:
            typer.echo(f"  {platform.directions} See docs/platforms/{platform.name}.md.")
        draft.adopt(self._model, self._prefix)
        names = self._choose_settings()
        while failures := self._enter_credentials(names):
            if not draft.asks:
                raise OperatorError(f"{one_line(failures[0])}. Nothing was written.")
            # What a flag gave is now open to correction too.
            for name in names:
                draft.given.pop(self._variable(name), None)
            if typer.confirm("  Try again?", default=True):
                continue
            if self._is_complete() and typer.confirm("  Keep these settings anyway?"):
                break
            draft.changes = {
                name: value for name, value in before.items() if not name.startswith(self._prefix)
            }
            return None
        self._choose_people(is_working=draft.checks and not failures)
        return self._account()

    @property
    def _values(self) -> dict[str, str]:
        return self._draft.values(self._model, self._prefix)

    def _variable(self, name: str) -> str:
        return f"{self._prefix}{name.upper()}"

    def _set(self, name: str, value: str | None) -> None:
        self._draft.changes[self._variable(name)] = value

    def _account(self, **changes: str) -> AccountConfig:
        values = self._values | changes
        fields = self._model.model_fields
        keep_out_of_logs(value for name, value in values.items() if is_secret(fields[name]))
        environment = {self._variable(name): value for name, value in values.items()}
        return load_account(self._platform, environment)

    def _is_complete(self) -> bool:
        try:
            return bool(self._account())
        except ConfigError:
            return False

    def _choose_settings(self) -> list[str]:
        """Settle how events arrive, generate what is ours to choose, and name the rest."""
        names, webhook = [], self._wants_webhook()
        for name, field in self._model.model_fields.items():
            if name in self._platform.obtained or (mark(field, "for_webhook") and not webhook):
                continue
            if mark(field, "instead_of_webhook"):
                if webhook:
                    self._set(name, None)
                elif field.annotation is bool:
                    self._set(name, "true")
                else:
                    names.append(name)
            elif mark(field, "generated"):
                if name not in self._values:
                    self._set(name, secrets.token_hex(32))
            elif field.is_required() or mark(field, "asked") or mark(field, "for_webhook"):
                names.append(name)
        return names

    def _wants_webhook(self) -> bool:
        if not (choice := way_without_webhook(self._model)):
            return True
        if self._webhook is not None:
            return self._webhook
        (switch, way), values, fields = choice, self._values, self._model.model_fields
        if switch in values:
            webhook = values[switch].lower() in _NO
        else:
            has_address = "THREADLINE_PUBLIC_URL" in self._draft.environment
            webhook = has_address or any(mark(fields[name], "for_webhook") for name in values)
        if self._draft.asks and self._variable(switch) not in self._draft.given:
            return not typer.confirm(f"  Use {way}, which needs no public address?", not webhook)
        return webhook

    def _enter_credentials(self, names: Sequence[str]) -> list[Finding]:
        """Returns what is wrong with them."""
        for name in names:
            blank = "none" if mark(self._model.model_fields[name], "asked") else None
            self._draft.ask(self._model, self._prefix, name, blank)
        try:
            self._obtain_consent()
            # Who is admitted is the next question, and no fault of the credentials.
            account = self._account(allow="*")
            findings = self._check(account) if self._draft.checks else []
        except PlatformError as error:
            findings = [Finding(str(error), "give your consent again")]
        except ConfigError as error:
            if not self._draft.asks:
                raise
            findings = [Finding(line, "correct it in .env") for line in str(error).splitlines()]
        for finding in findings:
            if self._draft.asks or not finding.fix:
                show(finding)
        return [finding for finding in findings if finding.fix]

    def _check(self, account: AccountConfig) -> Sequence[Finding]:
        return with_pool(lambda pool: found(account, setup_of(account, pool).check_credentials()))

    def _obtain_consent(self) -> None:
        draft, values = self._draft, self._values
        if all(name in values for name in self._platform.obtained):
            if not (self._platform.obtained and draft.asks and typer.confirm("  Consent again?")):
                return
        elif not (draft.asks or draft.checks):
            return
        # Whatever else is wrong is better told before the visit to the browser.
        self._account(**dict.fromkeys(self._platform.obtained, "pending"))
        setup: type[Setup[Any]] = resolve_name(self._platform.setup)

        def visit(url: str) -> None:
            typer.echo(
                f"  Open this in a browser on this machine, and sign in as the bot:\n\n{url}\n"
            )

        for name, value in with_pool(lambda pool: setup.obtain(values, pool, visit)).items():
            self._set(name, value)

    def _choose_people(self, is_working: bool) -> None:
        draft, platform, account = self._draft, self._platform, self._account()
        can_meet = False
        if is_working and not account.settings.uses_webhook:
            can_meet = with_pool(lambda pool: _can_meet(account, pool))
        blank = "finding yours by a message" if can_meet else platform.insiders or "nobody yet"
        draft.ask(self._model, self._prefix, "allow", blank)
        if can_meet and draft.asks and "allow" not in self._values:
            self._admit_whoever_writes(account)
        show(self._judge_people(is_working))

    def _judge_people(self, is_working: bool) -> Finding:
        account = self._account()
        if "*" in account.settings.allow:
            return Finding("anyone who finds the bot can use the agent", is_note=True)
        if not (admitted := ", ".join(account.settings.allow) or self._platform.insiders):
            return nobody_admitted(self._platform)
        # The credentials work, so a failure now can only be about who is admitted.
        failures = [each for each in self._check(account) if each.fix] if is_working else []
        if failures:
            return Finding(one_line(failures[0]), is_note=True)
        return Finding(f"admitted: {admitted}")

    def _admit_whoever_writes(self, account: AccountConfig) -> None:
        """A stranger may have written first, so each sender is confirmed by name."""
        typer.echo(f"  Send the bot a direct message now. Waiting up to {_MEETING_SECONDS} s...")
        declined: set[str] = set()
        while sender := with_pool(lambda pool: _next_sender(account, pool, declined)):
            if typer.confirm(f"  Admit {printable(sender.name)} (id {sender.id})?", default=True):
                self._set("allow", sender.id)
                return
            declined.add(sender.id)


async def _can_meet(account: AccountConfig, pool: Pool) -> bool:
    """Also tells of a webhook that keeps the messages from us."""
    setup = setup_of(account, pool)
    if not isinstance(setup, MeetsSenders):
        return False
    obstacles = [each for each in await found(account, setup.check_webhook(None)) if each.fix]
    for obstacle in obstacles:
        show(obstacle)
    return not obstacles


async def _next_sender(account: AccountConfig, pool: Pool, declined: set[str]) -> Sender | None:
    setup = setup_of(account, pool)
    assert isinstance(setup, MeetsSenders)
    try:
        async with asyncio.timeout(_MEETING_SECONDS):
            async for sender in setup.senders():
                if sender.id not in declined:
                    return sender
    except (PlatformError, TimeoutError) as error:
        show(Finding(f"no message was seen: {str(error) or 'none came in time'}", is_note=True))
    return None
