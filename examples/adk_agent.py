"""Needs threadline[adk]. THREADLINE_AGENT=examples.adk_agent:agent"""

from google.adk.agents import Agent
from google.adk.tools import FunctionTool

folders = {"drafts", "notes"}


def weather(city: str) -> str:
    """Tell the weather."""
    return f"sunny in {city}"


def delete_files(folder: str) -> str:
    """Delete a folder."""
    folders.remove(folder)
    return f"{folder} deleted"


agent = Agent(
    name="assistant",
    model="gemini-flash-latest",
    instruction="Be brief.",
    tools=[weather, FunctionTool(delete_files, require_confirmation=True)],
)
