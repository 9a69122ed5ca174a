import json
import sqlite3

import anthropic

db = sqlite3.connect("sms.db")
db.execute("CREATE TABLE IF NOT EXISTS sms (id INTEGER PRIMARY KEY, phone, role, content)")


def put(phone, role, content):
    with db:
        db.execute("INSERT INTO sms (phone, role, content) VALUES (?, ?, ?)", (phone, role, json.dumps(content)))


def incoming(phone, text):
    put(phone, "user", text)
    rows = db.execute("SELECT role, content FROM sms WHERE phone = ? ORDER BY id DESC LIMIT 11", (phone,))  # expect: THK106
    past = [{"role": role, "content": json.loads(content)} for role, content in reversed(rows.fetchall())]
    reply = anthropic.Anthropic().messages.create(model="claude-opus-5-5", max_tokens=2000, messages=past)
    put(phone, "assistant", reply.to_dict()["content"])
    return reply
