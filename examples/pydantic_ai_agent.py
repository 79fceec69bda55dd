"""Needs threadline[agents]. THREADLINE_AGENT=examples.pydantic_ai_agent:agent"""

from pydantic_ai import Agent

agent = Agent("openai:gpt-6.1-sol", instructions="Be brief.")
folders = {"drafts", "notes"}


@agent.tool_plain
def weather(city: str) -> str:
    """Tell the weather."""
    return f"sunny in {city}"


@agent.tool_plain(requires_approval=True)
def delete_files(folder: str) -> str:
    """Delete a folder."""
    folders.remove(folder)
    return f"{folder} deleted"
