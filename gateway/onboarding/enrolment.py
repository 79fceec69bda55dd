"""The part of `init` that sets up one platform, from what its settings declare."""

import secrets
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

import typer

from adapters.contract.errors import PlatformError
from adapters.contract.platform import Platform
from adapters.contract.setup import Finding, Setup
from gateway.config import AccountConfig, load_account
from gateway.errors import ConfigError, OperatorError
from gateway.logs import keep_out_of_logs
from gateway.onboarding.admission import choose_people
from gateway.onboarding.draft import Draft, with_pool
from gateway.onboarding.fields import mark, way_without_webhook
from gateway.onboarding.findings import check_credentials, one_line, show, show_heading
from gateway.variables import variables_of

_NO = ("0", "f", "false", "n", "no", "off")


class Enrolment:
    def __init__(self, draft: Draft, platform: Platform, webhook: bool | None) -> None:
        self._draft = draft
        self._platform = platform
        self._webhook = webhook
        self._model = platform.settings
        self._variables = variables_of(platform)

    def run(self) -> AccountConfig | None:
        """None if it was given up, and then its settings are as they were."""
        draft, platform = self._draft, self._platform
        before, own = dict(draft.changes), self._variables.names()
        show_heading(platform.title)
        if draft.asks:
            typer.echo(f"  {platform.directions} See docs/platforms/{platform.name}.md.")
        draft.adopt(own)
        names = self._choose_settings()
        while failures := self._enter_credentials(names):
            if not draft.asks:
                raise OperatorError(f"{one_line(failures[0])}. Nothing was written.")
            # What a flag gave is now open to correction too.
            for name in names:
                draft.given.pop(self._variables.name(name), None)
            if typer.confirm("  Try again?", default=True):
                continue
            if self._is_complete() and typer.confirm("  Keep these settings anyway?"):
                break
            draft.changes = {name: before[name] for name in before if name not in own}
            return None
        choose_people(draft, platform, is_working=draft.checks and not failures)
        return self._account()

    @property
    def _values(self) -> dict[str, str]:
        return self._variables.values(self._draft.environment)

    def _set(self, name: str, value: str | None) -> None:
        self._draft.changes[self._variables.name(name)] = value

    def _account(self, **changes: str) -> AccountConfig:
        values = self._values | changes
        keep_out_of_logs(value for name, value in values.items() if self._variables.is_secret(name))
        environment = {self._variables.name(name): value for name, value in values.items()}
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
        if self._draft.asks and self._variables.name(switch) not in self._draft.given:
            return not typer.confirm(f"  Use {way}, which needs no public address?", not webhook)
        return webhook

    def _enter_credentials(self, names: Sequence[str]) -> list[Finding]:
        """Returns what is wrong with them."""
        for name in names:
            blank = "none" if mark(self._model.model_fields[name], "asked") else None
            self._draft.ask(self._variables, name, blank)
        try:
            self._obtain_consent()
            # Who is admitted is the next question, and no fault of the credentials.
            account = self._account(allow="*")
            checks = self._draft.checks
            findings = with_pool(lambda pool: check_credentials(account, pool)) if checks else []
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
