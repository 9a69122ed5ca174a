"""A history that one helper loads and another saves, with a change on the way to storage."""

from tests.mapped import filled
from tests.rules.programs import each, mismatches

HANDLER = """
    import redis

    store = redis.Redis()

    def load(key):
        return json.loads(store.get(key) or "[]")

    def save(key, turns):
        HOLE

    def handle(key, text):
        turns = load(key)
        turns.append(user(text))
        while True:
            reply = ask(turns, tools=TOOLS)
            turns.append(assistant(reply))
            if reply.stop_reason != "tool_use":
                break
            turns.append(results(reply))
        save(key, turns)
"""

SAVES = {
    "whole": "store.set(key, json.dumps(turns))",
    "only-the-tail": "store.set(key, json.dumps(turns[-40:]))  # expect: THK106",
    "cut-in-place": """
        del turns[:-40]  # expect: THK106
        store.set(key, json.dumps(turns))
    """,
    "cut-once-it-is-saved": """
        store.set(key, json.dumps(turns))
        del turns[:-40]
    """,
    "a-preview-beside-the-whole": """
        store.set(key + ":preview", json.dumps(turns[-2:]))
        store.set(key, json.dumps(turns))
    """,
    "an-export-beside-the-whole": """
        short = [{**m, "content": m["content"][:200]} for m in turns]
        Path("export.json").write_text(json.dumps(short))
        store.set(key, json.dumps(turns))
    """,
    "results-shortened": """
        for turn in turns:
            for block in turn["content"]:
                if block["type"] == "tool_result":
                    block["content"] = block["content"][:200]  # expect: THK107
        store.set(key, json.dumps(turns))
    """,
    "a-shortened-copy": """
        short = [{**m, "content": m["content"][:2000]} for m in turns]  # expect: THK107
        store.set(key, json.dumps(short))
    """,
}

PROGRAMS = {name: filled(HANDLER, code) for name, code in SAVES.items()}
PROGRAMS["resumed-from-a-shelf"] = """
    import shelve

    def main(name):
        system = f"Today is {date.today()}."  # expect: THK110
        with shelve.open("chats") as chats:
            turns = chats.get(name, [])
            for line in sys.stdin:
                turns.append(user(line))
                turns.append(assistant(ask(turns, system=system)))
                chats[name] = turns

    main(sys.argv[1])
"""

ROUTE = """
    import pymongo, redis
    from django.core.cache import cache
    from google.cloud import firestore

    chats, lists = pymongo.MongoClient().app.chats, redis.Redis()
    table, documents = boto3.resource("dynamodb").Table("chats"), firestore.Client()

    def chat(key, text):
        turns = load(key)
        turns.append(user(text))
        turns.append(assistant(ask(turns)))
        save(key, turns)

    HOLE
"""

STORES = {
    "mongodb": """
        def load(key):
            return chats.find_one({"_id": key})["turns"]

        def save(key, turns):
            chats.update_one({"_id": key}, {"$set": {"turns": turns[-20:]}})  # expect: THK106
    """,
    "mongodb-cut-when-loaded": """
        def load(key):
            return chats.find_one({"_id": key})["turns"][-20:]  # expect: THK106

        def save(key, turns):
            chats.update_one({"_id": key}, {"$set": {"turns": turns}})
    """,
    "mongodb-push": """
        def load(key):
            return chats.find_one({"_id": key})["turns"]

        def save(key, turns):
            chats.update_one({"_id": key}, {"$push": {"turns": {"$each": turns[-2:]}}})
    """,
    "dynamodb": """
        def load(key):
            return table.get_item(Key={"id": key})["Item"]["turns"]

        def save(key, turns):
            table.put_item(Item={"id": key, "turns": turns[-20:]})  # expect: THK106
    """,
    "firestore": """
        def load(key):
            return documents.document(key).get().to_dict()["turns"]

        def save(key, turns):
            documents.document(key).set({"turns": turns[-20:]})  # expect: THK106
    """,
    "django-cache": """
        def load(key):
            return cache.get(key) or []

        def save(key, turns):
            cache.set(key, turns[-20:], 3600)  # expect: THK106
    """,
    "redis-list-trimmed": """
        def load(key):
            return [json.loads(each) for each in lists.lrange(key, 0, -1)]

        def save(key, turns):
            lists.rpush(key, *[json.dumps(turn) for turn in turns[-2:]])
            lists.ltrim(key, -20, -1)  # expect: THK106
    """,
    "lines-appended": """
        def load(key):
            return [json.loads(line) for line in open(key)]

        def save(key, turns):
            with open(key, "a") as file:
                for turn in turns[-2:]:
                    file.write(json.dumps(turn) + os.linesep)
    """,
    "lines-rewritten": """
        def load(key):
            return [json.loads(line) for line in open(key)]

        def save(key, turns):
            with open(key, "w") as file:
                for turn in turns[-20:]:  # expect: THK106
                    file.write(json.dumps(turn) + os.linesep)
    """,
    "joined-to-what-is-saved": """
        def load(key):
            return json.loads(Path(key).read_text())

        def save(key, turns):
            Path(key).write_text(json.dumps(load(key) + turns[-2:]))
    """,
}
PROGRAMS |= {name: filled(ROUTE, code) for name, code in STORES.items()}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
