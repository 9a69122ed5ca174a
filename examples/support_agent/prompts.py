from datetime import datetime


def system_prompt():
    return f"You answer questions about orders. The time is {datetime.now():%H:%M}."
