from dataclasses import asdict, dataclass

import anthropic


@dataclass
class Turn:
    role: str
    content: object


def complete(turns: list[Turn], model: str):
    preface, dialogue = [], []
    for turn in turns:
        match turn:
            case Turn(role="system", content=text):
                preface.append({"type": "text", "text": text})  # expect: THK104
            case _:
                dialogue.append(asdict(turn))
    reply = anthropic.Anthropic().messages.create(model=model, max_tokens=4000, system=preface, messages=dialogue)
    return Turn("assistant", [b.to_dict() for b in reply.content])
