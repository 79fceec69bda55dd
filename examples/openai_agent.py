"""Needs threadline[openai-agents]. THREADLINE_AGENT=examples.openai_agent:agent"""

from agents import Agent, function_tool

folders = {"drafts", "notes"}


@function_tool
def weather(city: str) -> str:
    """Tell the weather."""
    return f"sunny in {city}"


@function_tool(needs_approval=True)
def delete_files(folder: str) -> str:
    """Delete a folder."""
    folders.remove(folder)
    return f"{folder} deleted"


agent = Agent("Assistant", instructions="Be brief.", tools=[weather, delete_files])
