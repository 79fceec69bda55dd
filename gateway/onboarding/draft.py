"""The settings as `init` has them so far, and the questions that change them."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import TypeVar

import typer
from pydantic import BaseModel

from adapters.contract.setup import Finding
from adapters.pool import Pool
from gateway.config import read_env_file, read_environment, values_for
from gateway.onboarding.env_file import update_env_file
from gateway.onboarding.fields import fault_in, is_secret
from gateway.onboarding.findings import show

T = TypeVar("T")
ENV_FILE = Path(".env")


class Draft:
    def __init__(self, given: Mapping[str, str], *, asks: bool, checks: bool) -> None:
        self.given = dict(given)
        """What the flags have answered already."""
        self.asks = asks
        self.checks = checks
        self.is_saved = False
        self._before = read_environment(ENV_FILE)
        self.changes: dict[str, str | None] = {name: value or None for name, value in given.items()}

    @property
    def environment(self) -> dict[str, str]:
        return {name: value for name, value in (self._before | self.changes).items() if value}

    def values(self, model: type[BaseModel], prefix: str) -> dict[str, str]:
        return values_for(model, prefix, self.environment)

    def adopt(self, model: type[BaseModel], prefix: str) -> None:
        """Write down also what only this shell has set, so that `serve` works in the next."""
        for name, value in self.values(model, prefix).items():
            self.changes[f"{prefix}{name.upper()}"] = value

    def ask(self, model: type[BaseModel], prefix: str, name: str, blank: str | None = None) -> None:
        """Ask until the answer is valid. `blank` says what no answer means, if it is allowed."""
        variable, field = f"{prefix}{name.upper()}", model.model_fields[name]
        if not self.asks or variable in self.given:
            return
        typer.echo(f"  {variable}: {field.description}")
        while True:
            current = self.environment.get(variable)
            answer = prompt(current, blank, secret=is_secret(field))
            values = self.values(model, prefix) | {name: answer}
            fault = fault_in(model, name, values) if answer else None
            if not fault and (answer or blank):
                self.changes[variable] = answer or None
                return
            typer.secho(
                f"  {variable} {f'is not valid: {fault}' if fault else 'is needed'}.", fg="red"
            )

    def save(self) -> None:
        before = read_env_file(ENV_FILE)
        update_env_file(ENV_FILE, self.changes)
        self.is_saved = True
        for name, value in self.changes.items():
            in_shell = os.environ.get(name, "").strip()
            if in_shell and in_shell != value and before.get(name) != value:
                show(Finding(f"this shell's {name} outranks .env: `unset {name}`", is_note=True))


def prompt(current: str | None, blank: str | None, *, secret: bool = False) -> str:
    hints = ["typing is hidden"] if secret else []
    if current:
        hints.append(f"Enter keeps {'it' if secret else current}")
    elif blank:
        hints.append(f"Enter for {blank}")
    label = f"  ({'; '.join(hints)}) >" if hints else "  >"
    answer: str = typer.prompt(label, "", hide_input=secret, prompt_suffix=" ", show_default=False)
    return answer.strip() or current or ""


def with_pool(work: Callable[[Pool], Awaitable[T]]) -> T:
    """No event loop runs between the checks, so that Ctrl-C ends a prompt at once."""

    async def run() -> T:
        pool = Pool()
        try:
            return await work(pool)
        finally:
            await pool.close()

    return asyncio.run(run())
