"""Threadline inside your own FastAPI app, with its webhooks under /bots/webhooks/.

Run it from this folder: uvicorn mounted:app
"""

from collections.abc import AsyncIterator

from fastapi import FastAPI

from gateway import Turn, create_app

app = FastAPI()


@app.get("/")
async def home() -> dict[str, str]:
    return {"hello": "world"}


async def agent(turn: Turn) -> AsyncIterator[str]:
    yield f"You said: {turn.text}"


create_app(agent=agent).mount_in(app, "/bots")
