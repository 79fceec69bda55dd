"""Needs threadline[langgraph] and langchain[openai].

THREADLINE_AGENT=examples.langgraph_agent:agent
"""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware

folders = {"drafts", "notes"}


def weather(city: str) -> str:
    """Tell the weather."""
    return f"sunny in {city}"


def delete_files(folder: str) -> str:
    """Delete a folder."""
    folders.remove(folder)
    return f"{folder} deleted"


agent = create_agent(
    "openai:gpt-6.1-sol",
    [weather, delete_files],
    middleware=[HumanInTheLoopMiddleware({"delete_files": True})],
)
