"""Choose the runner for an object, by the names of its classes."""

import inspect
from annotationlib import Format
from importlib import import_module

from runtime.local.loading import LoadError, missing_package
from runtime.runner import Runner

# A base class, as its package and name, and then the module and class of its runner.
_FRAMEWORKS = {
    "pydantic_ai.AbstractAgent": "pydantic_ai.PydanticAiRunner",
    "langgraph.Pregel": "langgraph.LangGraphRunner",
    "langgraph.StateGraph": "langgraph.LangGraphRunner",
    "agents.Agent": "openai_agents.OpenAiAgentsRunner",
    "google.BaseAgent": "adk.AdkRunner",
    "google.App": "adk.AdkRunner",
    "smolagents.MultiStepAgent": "smolagents.SmolagentsRunner",
    "crewai.Crew": "crewai.CrewAiRunner",
    "crewai.Agent": "crewai.CrewAiRunner",
}


def local_runner(target: object) -> Runner:
    """The runner for a function of one `Turn`, or for a framework's agent. Raises `LoadError`."""
    if isinstance(target, Runner):
        return target
    for base in type(target).__mro__:
        if home := _FRAMEWORKS.get(f"{base.__module__.partition('.')[0]}.{base.__name__}"):
            return _built(home, target)
    if inspect.isclass(target):
        raise LoadError(f"{target.__name__} is a class. Name an instance of it.")
    if not callable(target):
        raise LoadError(
            f"An object of type {type(target).__name__} is not an agent. Name a function that "
            "takes one argument, the turn, or an agent of Pydantic AI, LangGraph, the OpenAI "
            "Agents SDK, Google ADK, CrewAI or smolagents."
        )
    try:
        # Its annotations may name what is imported only for type checkers.
        inspect.signature(target, annotation_format=Format.STRING).bind("turn")
    except TypeError, ValueError:
        name = getattr(target, "__name__", type(target).__name__)
        raise LoadError(
            f"{name} must take one argument, the turn. If it builds an agent, call it in its "
            "module and name the result."
        ) from None
    return _built("functions.FunctionRunner", target)


def _built(home: str, target: object) -> Runner:
    module, _, name = home.partition(".")
    try:
        runner: Runner = getattr(import_module(f"runtime.local.{module}"), name)(target)
    except ModuleNotFoundError as error:
        raise LoadError(f"This agent cannot run: {missing_package(error)}") from None
    return runner
