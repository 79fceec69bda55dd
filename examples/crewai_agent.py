"""Needs threadline[crewai]. THREADLINE_AGENT=examples.crewai_agent:crew"""

from crewai import Agent, Crew, Task

writer = Agent(
    role="Assistant", goal="Answer briefly", backstory="You help in chat.", llm="gpt-6.1-sol"
)
answer = Task(
    description="The conversation so far:\n{history}\n\nAnswer this message: {message}",
    expected_output="A short answer",
    agent=writer,
)
crew = Crew(agents=[writer], tasks=[answer])
