"""The smallest agent. Run it with THREADLINE_AGENT=examples.echo:agent."""


async def agent(turn):
    turn.state["count"] = turn.state.get("count", 0) + 1
    yield f"Message {turn.state['count']}: "
    yield turn.text
    for file in turn.files:
        yield file
