"""The recorder on the real SDK, over a transport that gives its bodies in small pieces."""

import asyncio
import gzip
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import anthropic
import httpx2
import pytest

from lint_thinking import Recorder, check_requests
from tests.fake_api import FakeApi
from tests.pages import ROOT
from tests.recorded.logs import tool

REQUEST = {"model": "claude-opus-5-5", "max_tokens": 900, "tools": [tool("read")]}
HI = {**REQUEST, "messages": [{"role": "user", "content": "Grüß dich"}]}


class Pieces(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __init__(self, data, api):
        self.data, self.api = data, api

    def __iter__(self):
        for start in range(0, len(self.data), 7):
            self.api.unread = max(0, len(self.data) - start - 7)
            yield self.data[start : start + 7]

    async def __aiter__(self):
        for piece in self:
            yield piece


class SlowApi(FakeApi):
    unread = 0
    compresses = False

    def _answer(self, request):
        whole = super()._answer(request)
        headers, data = {"content-type": whole.headers["content-type"]}, whole.content
        if self.compresses:
            headers["content-encoding"], data = "gzip", gzip.compress(data)
        return httpx2.Response(200, headers=headers, stream=Pieces(data, self))


def streamed(client):
    with client.messages.stream(**HI) as stream:
        return stream.get_final_message().to_dict()


def read_late(client):
    with client.messages.with_streaming_response.create(**HI) as response:
        return response.json()


async def streamed_async(client):
    async with client.messages.stream(**HI) as stream:
        return (await stream.get_final_message()).to_dict()


async def created_async(client):
    return (await client.messages.create(**HI)).to_dict()


async def events_async(client):
    return [event.type async for event in await client.messages.create(**HI, stream=True)]


MODES = {
    "create": lambda client: client.messages.create(**HI).to_dict(),
    "beta": lambda client: client.beta.messages.create(**HI, betas=["a"]).to_dict(),
    "raw": lambda client: client.messages.with_raw_response.create(**HI).parse().to_dict(),
    "read late": read_late,
    "events": lambda client: [e.type for e in client.messages.create(**HI, stream=True)],
    "stream": streamed,
    "async": created_async,
    "async events": events_async,
    "async stream": streamed_async,
}


def run(mode, api, attach):
    if mode.startswith("async"):
        return asyncio.run(MODES[mode](attach(api.async_client())))
    return MODES[mode](attach(api.client()))


@pytest.mark.parametrize("compresses", [False, True])
@pytest.mark.parametrize("mode", MODES)
def test_it_records_the_exchange_and_changes_nothing(mode, compresses):
    recorder, api, plain = Recorder(), SlowApi(), SlowApi()
    api.compresses = compresses
    assert run(mode, api, recorder.attach) == run(mode, plain, lambda client: client)
    [record], [sent] = recorder.records, plain.records
    assert record["request"] == sent["request"] == api.records[0]["request"]
    assert record["response"]["content"] == sent["response"]["content"]
    assert record["headers"] == {"anthropic-beta": "a" * (mode == "beta")}
    assert record["caller"].rpartition(":")[0].endswith("test_recorder.py")


def test_a_stream_is_not_read_ahead_and_may_be_abandoned():
    recorder, api = Recorder(), SlowApi()
    with recorder.attach(api.client()).messages.create(**HI, stream=True) as events:
        next(iter(events))
        assert api.unread > 500
    assert ["response" in record for record in recorder.records] == [False]


def test_a_stream_is_recorded_by_its_last_event():
    recorder = Recorder()
    for event in recorder.attach(SlowApi().client()).messages.create(**HI, stream=True):
        assert len(recorder.records) == (event.type == "message_stop")


def test_a_finding_names_the_line_that_made_the_request():
    recorder, messages = Recorder(), list(HI["messages"])
    client = recorder.attach(FakeApi().client())
    for system in ("One", "Two"):
        line = sys._getframe().f_lineno + 1
        reply = client.messages.create(**REQUEST, system=system, messages=messages)
        messages += [{"role": "assistant", "content": reply.content}, *HI["messages"]]
    [finding] = check_requests(recorder.records, isolated=True)
    assert finding.code == "THK101"
    assert finding.message.endswith(f"test_recorder.py:{line})")


def test_threads_share_a_log_that_holds_no_keys(workspace):
    recorder = Recorder("log.jsonl")
    client = recorder.attach(SlowApi().client(default_headers={"x-own": "hush"}))
    server = {"type": "url", "name": "a", "url": "https://a.test", "authorization_token": "hush"}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: streamed(client), range(24)))
    client.beta.messages.create(**HI, mcp_servers=[server])
    client.messages.count_tokens(model="claude-opus-5-5", messages=HI["messages"])
    recorder.flush()
    log = workspace.read("log.jsonl")
    assert ["response" in json.loads(line) for line in log.splitlines()] == [True] * 25 + [False]
    assert "hush" not in log
    assert "test-key" not in log
    assert (
        workspace.run("--requests=log.jsonl").err == "Checked a log of 26 records. No findings.\n"
    )


def test_the_log_is_whole_when_the_program_ends(workspace):
    script = (
        "import lint_thinking; from tests.fake_api import FakeApi\n"
        f"lint_thinking.Recorder('log.jsonl').attach(FakeApi().client()).messages.create(**{HI!a})"
    )
    workspace.write({"app.py": script})
    workspace.spawn(sys.executable, "app.py", env={"PYTHONPATH": str(ROOT)})
    assert json.loads(workspace.read("log.jsonl"))["caller"] == "app.py:2"


def test_an_error_is_recorded_and_still_raised():
    api, recorder = FakeApi(), Recorder()
    body = {"type": "error", "error": {"type": "invalid_request_error", "message": "No."}}
    api.transport = httpx2.MockTransport(lambda request: httpx2.Response(400, json=body))
    with pytest.raises(anthropic.BadRequestError):
        recorder.attach(api.client()).messages.create(**HI)
    assert [record["response"] for record in recorder.records] == [body]


def test_its_own_faults_are_logged_once_and_never_raised(tmp_path, caplog):
    recorder = Recorder(tmp_path / "missing" / "log.jsonl")
    client = recorder.attach(FakeApi().client())
    assert all(client.messages.create(**HI).content for _ in range(2))
    recorder.flush()
    assert ["could not be recorded" in each.message for each in caplog.records] == [True]


def test_a_client_without_middleware_is_handed_back(caplog):
    assert Recorder().attach(client := object()) is client
    assert "takes no middleware" in caplog.text


def test_a_log_with_no_responses_says_what_could_not_run(workspace):
    workspace.write({"log.jsonl": json.dumps(HI)})
    assert (
        "no responses, so THK201 to THK205 and THK209" in workspace.run("--requests=log.jsonl").err
    )


def test_an_empty_log_is_called_empty(workspace):
    workspace.write({"log.jsonl": ""})
    assert "The log is empty" in workspace.run("--requests=log.jsonl").err
