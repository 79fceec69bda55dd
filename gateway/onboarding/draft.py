"""The settings as `init` has them so far, and the questions that change them."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping

import typer
from pydantic import BaseModel

from adapters.contract.setup import Finding
from adapters.pool import Pool
from gateway.environment import ENV_FILE, read_env_file, read_environment
from gateway.onboarding.env_file import update_env_file
from gateway.onboarding.findings import show
from gateway.validation import with_full_stop
from gateway.variables import Variables


class Draft:
    def __init__(self, given: Mapping[str, str], *, asks: bool, checks: bool) -> None:
        self.given = dict(given)
        """What the flags have answered already."""
        self.asks = asks
        self.checks = checks
        self.is_saved = False
        self._before = read_environment()
        self.changes: dict[str, str | None] = {name: value or None for name, value in given.items()}

    @property
    def environment(self) -> dict[str, str]:
        return {name: value for name, value in (self._before | self.changes).items() if value}

    def adopt(self, names: Iterable[str]) -> None:
        """Write down also what only this shell has set, so that `serve` works in the next."""
        environment = self.environment
        self.changes |= {name: environment[name] for name in names if name in environment}

    def ask(self, variables: Variables[BaseModel], field: str, blank: str | None = None) -> None:
        """Ask until the answer is valid. `blank` says what no answer means, if it is allowed."""
        name = variables.name(field)
        if not self.asks or name in self.given:
            return
        typer.echo(f"  {name}: {variables.model.model_fields[field].description}")
        while True:
            answer = prompt(self.environment.get(name), blank, secret=variables.is_secret(field))
            if not (answer or blank):
                complain(f"{name} is needed")
            elif answer and (
                fault := variables.faults(self.environment | {name: answer}).get(name)
            ):
                complain(f"That is not valid: {fault}")
            else:
                self.changes[name] = answer or None
                return

    def save(self) -> None:
        before = read_env_file()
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


def complain(text: str) -> None:
    typer.secho(f"  {with_full_stop(text)}", fg="red")


def with_pool[T](work: Callable[[Pool], Awaitable[T]]) -> T:
    """No event loop runs between the checks, so that Ctrl-C ends a prompt at once."""

    async def run() -> T:
        pool = Pool()
        try:
            return await work(pool)
        finally:
            await pool.close()

    return asyncio.run(run())
