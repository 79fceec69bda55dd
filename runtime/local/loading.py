"""Find the object that `module:object` names."""

import sys
import traceback
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path

from runtime.masking import mask_secrets

_HOME = Path(__file__).resolve().parents[2]
_OUR_PACKAGES = ("gateway", "adapters", "runtime")
_INSTALLS = {
    "pydantic_ai": "threadline[pydantic-ai]",
    "langgraph": "threadline[langgraph]",
    "ag_ui_langgraph": "threadline[langgraph]",
    "agents": "threadline[openai-agents]",
    "google": "threadline[adk]",
    "google.adk": "threadline[adk]",
    "ag_ui_adk": "threadline[adk]",
    "smolagents": "threadline[smolagents]",
    "crewai": "threadline[crewai]",
}


class LoadError(Exception):
    """The agent cannot be used. The text names the cause and the fix."""


def load_object(reference: str) -> object:
    """Import from the working folder, or from what is installed. Raises `LoadError`."""
    module_name, _, path = reference.strip().partition(":")
    names = [*module_name.split("."), *path.split(".")]
    if not all(name.isidentifier() for name in names) or module_name.endswith(".py"):
        raise LoadError(
            f"{reference!r} is not of the form module:object. "
            "For the object `agent` in bots/support.py, write bots.support:agent."
        )
    folder = Path.cwd().resolve()
    _refuse_clashes(folder)
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    found = _imported(module_name, folder)
    origin = getattr(found, "__file__", None) or module_name
    for name in path.split("."):
        if not hasattr(found, name):
            raise LoadError(f"{origin} has no {path!r}.{_suggestion(name, dir(found))}")
        found = getattr(found, name)
    return found


def missing_package(error: ModuleNotFoundError) -> str:
    if wanted := _INSTALLS.get(error.name or ""):
        # CrewAI declares that it needs a Python before 3.14, which pip obeys and uv does not.
        pip = "uv pip" if error.name == "crewai" else "pip"
        return f"{error.name!r} is not installed. Run: {pip} install '{wanted}'"
    return f"{error.name!r} is not installed. Install it in Threadline's environment."


def _refuse_clashes(folder: Path) -> None:
    """Ours are imported already, so the project would be given them in place of its own."""
    for name in _OUR_PACKAGES if folder != _HOME else ():
        if (folder / f"{name}.py").is_file() or any((folder / name).glob("*.py")):
            raise LoadError(
                f"{folder} has its own module {name!r}, and Threadline has one of that name. "
                "One Python process cannot hold both. Rename yours or move it into a package "
                f"(such as myapp.{name}), or serve the agent over AG-UI in its own process and "
                "set THREADLINE_AGENT_URL."
            )


def _imported(name: str, folder: Path) -> object:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise LoadError(f"{name} cannot be imported: {missing_package(error)}") from None
        nearby = [file.stem for file in folder.glob("*.py")]
        raise LoadError(
            f"There is no module {name!r} in {folder} or among the installed packages."
            + _suggestion(name, nearby)
        ) from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [each for each in frames[1:] if Path(each.filename).is_relative_to(folder)]
        own = [each for each in own if "site-packages" not in each.filename]
        where = f" at {own[-1].filename}:{own[-1].lineno}" if own else ""
        cause = mask_secrets(f"{type(error).__name__}: {error}")
        raise LoadError(f"Importing {name} failed{where}. {cause}") from None


def _suggestion(name: str, known: list[str]) -> str:
    close = get_close_matches(name, [each for each in known if not each.startswith("_")], n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
