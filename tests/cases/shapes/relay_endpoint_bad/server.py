import anthropic
from fastapi import FastAPI, Request
from shape import split

app = FastAPI()
client = anthropic.AsyncAnthropic()


@app.post("/chat")
async def chat(request: Request):
    payload = await request.json()
    turns, header = split(payload["messages"])
    reply = await client.messages.create(model=payload["model"], max_tokens=4000, system=header, messages=turns)
    return reply.to_dict()
