"""Needs threadline[smolagents] and openai. THREADLINE_AGENT=examples.smolagents_agent:agent"""

from smolagents import CodeAgent, OpenAIModel, tool


@tool
def weather(city: str) -> str:
    """Tell the weather.

    Args:
        city: Where.
    """
    return f"sunny in {city}"


agent = CodeAgent(tools=[weather], model=OpenAIModel("gpt-6.1-sol"))
