import asyncio
import json
import logging
import sys

import httpx2
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from handraise.core.errors import ConfigError
from handraise.telemetry import traces
from handraise.telemetry.logs import JsonLines
from tests.support.processes import client_of, environment, run
from tests.support.receivers import Receiver
from tests.support.service import new_id

MARKER, KEY = "marmalade", "a-key-that-nobody-may-see"
MODELS = """
import logging, os, threading, warnings
from handraise.workflows import answer
from handraise.store import reviews

def leak(text):
    raise RuntimeError(f"Choked on {text} with {os.environ['SHOP_API_KEY']}")

def draft(prompt):
    if "fail" in prompt.query:
        logging.getLogger("shop").warning(f"Asked {prompt.query}")
        warnings.warn(prompt.query)
        threading.Thread(target=leak, args=[prompt.query]).start()
        leak(prompt.query)
    return f"About {prompt.query}"

def score(query, draft):
    return 0.9

# A fault of our own, once each in an activity and in a workflow, which Temporal logs and tries again.
def faulty(owner, name):
    real, calls = getattr(owner, name), []
    async def wrapper(*args):
        if not calls and "Choked" in repr(args):
            calls.append(args)
            leak(args)
        return await real(*args)
    setattr(owner, name, wrapper)

faulty(reviews, "put")
faulty(answer, "bookkeep")
"""
CONFIG = """
[agents.support]
model = "python:my_models:draft"
judge.scorer = "my_models:score"
"""


class Collector(Receiver):
    async def talk(self, reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        assert head.startswith("post /v1/traces") and "x-team: shop" in head
        self.received.append(await reader.readexactly(int(head.split("content-length:")[1].split()[0])))
        writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
        await writer.drain()

    def spans(self):
        """Each with the name of the service that sent it."""
        for body in self.received:
            for sent in ExportTraceServiceRequest.FromString(body).resource_spans:
                service = attributes(sent.resource)["service.name"]
                yield from ((service, span) for scope in sent.scope_spans for span in scope.spans)


def attributes(holder):
    return {one.key: one.value.string_value for one in holder.attributes}


async def test_one_trace_links_api_workflow_and_model_and_no_log_or_span_holds_text(settings, processes, tmp_path):
    (tmp_path / "my_models.py").write_text(MODELS)
    (tmp_path / "handraise.toml").write_text(CONFIG)
    good, bad, trace = new_id(), new_id(), new_id()
    async with Collector().listening() as collector:
        env = environment(settings) | {
            "SHOP_API_KEY": KEY,
            "HANDRAISE_LOG_LEVEL": "debug",
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{collector.address}",
            "OTEL_EXPORTER_OTLP_HEADERS": "x-team=shop",
            "NO_PROXY": "127.0.0.1",
        }
        api = processes.listening("serve", env=env)
        worker = processes.spawn("worker", env=env | {"OTEL_SERVICE_NAME": "workers"})
        await api.healthy()
        async with await client_of(api, settings) as client, httpx2.AsyncClient(trust_env=False, timeout=90) as http:
            headers = {
                "Authorization": f"Bearer {settings.folder.caller_token}",
                "traceparent": f"00-{trace}-{'1' * 16}-01",
                "baggage": f"user={MARKER}",
            }
            url = f"{api.url}/v1/agents/support/requests?wait=60&until=held&note={MARKER}"
            released = await http.post(url, json={"id": good, "query": MARKER}, headers=headers)
            held = await http.post(url, json={"id": bad, "query": f"fail on {MARKER}"}, headers=headers)
            assert (released.json()["outcome"], held.json()["status"]) == ("released", "waiting")
            assert MARKER in (await client.review(bad)).reason
            await client.decide(bad, "override", MARKER, answer=MARKER)
        assert await asyncio.gather(api.stop(), worker.stop()) == [0, 0]

    for secret in (MARKER, KEY, settings.folder.caller_token):
        assert secret not in api.output + worker.output
        assert secret.encode() not in b"".join(collector.received)

    spans = {span.span_id: (service, span) for service, span in collector.spans() if span.trace_id.hex() == trace}
    [(service, span)] = [found for found in spans.values() if found[1].name == "model judge"]
    assert attributes(span)["gen_ai.response.model"] == "python:my_models:score"
    path = []
    while span.parent_span_id in spans:
        service, span = spans[span.parent_span_id]
        path.append((service, span.name))
    assert path[0] == ("workers", "RunActivity:judge")
    assert path[-2:] == [("handraise", "StartWorkflow:answer"), ("handraise", "POST /v1/agents/{agent}/requests")]
    failed = [attributes(span) for _, span in spans.values() if span.name == "model draft" and span.status.code]
    assert failed == [{"error.type": "handraise.core.errors.ModelFailure"}]

    lines = [json.loads(line) for line in (api.output + worker.output).splitlines()]
    assert [line["event"] for line in lines if line.get("request") == good] == ["request.created", "request.done"]
    errors = {line["logger"]: line["errors"][0] for line in lines if line.get("request") == bad and "errors" in line}
    assert set(errors) >= {"handraise.models.failures", "temporalio.activity"}
    assert all(error["type"] == "RuntimeError" and error["stack"][-1].endswith("in leak") for error in errors.values())
    assert {"shop", "py.warnings", "temporalio.core"} <= {line["logger"] for line in lines}


async def test_traces_load_nothing_by_default():
    code = """if True:
        import sys, handraise.service.http, handraise.service.running
        from handraise.telemetry import traces
        handraise.service.http.build_app(None)
        heavy = ("opentelemetry.sdk", "opentelemetry.exporter", "temporalio.contrib.opentelemetry", "prometheus_client")
        heavy += ("scipy",)
        print(traces.interceptors(), [name for name in sys.modules if name.startswith(heavy)])
    """
    assert (await run("-c", code, program=[sys.executable])).stdout == "[] []\n"


def test_the_standard_variables_turn_traces_on_and_off(monkeypatch):
    def wanted(**variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(f"OTEL_{name}", value)
            return traces.wanted()

    on = {"EXPORTER_OTLP_TRACES_ENDPOINT": "http://127.0.0.1:4318/v1/traces"}
    assert (wanted(), wanted(EXPORTER_OTLP_ENDPOINT=""), wanted(**on)) == (False, False, True)
    assert (wanted(**on, SDK_DISABLED="TRUE"), wanted(**on, TRACES_EXPORTER="none")) == (False, False)
    with pytest.raises(ConfigError, match="http/protobuf"):
        wanted(**on, EXPORTER_OTLP_PROTOCOL="grpc")
    with pytest.raises(ConfigError, match="must be a URL"):
        wanted(EXPORTER_OTLP_ENDPOINT="127.0.0.1:4318")


@pytest.mark.parametrize(
    ("logger", "message", "arguments", "kept"),
    [
        ("asyncio", f"Task exception was never retrieved\nfuture: {MARKER}", (), "Task exception was never retrieved"),
        ("temporalio.activity", f"Failed, original error: {MARKER}", (), "Failed, original error"),
        ("uvicorn.error", "Invalid header %s", (MARKER,), "Invalid header"),
        ("temporalio.worker", ValueError(MARKER), (), "withheld"),
        ("handraise_shop", MARKER, (), "withheld"),
        ("handraise.runtime.engine", "Refused %s.", (KEY,), "Refused"),
    ],
)
def test_a_line_keeps_only_fixed_words(logger, message, arguments, kept, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    group = ExceptionGroup(MARKER, [KeyError(MARKER), ConfigError("Set it.")])

    line = JsonLines().format(logging.LogRecord(logger, 30, "a.py", 1, message, arguments, (type(group), group, None)))

    assert MARKER not in line and KEY not in line
    assert kept in json.loads(line)["message"]
    assert [error.get("message") for error in json.loads(line)["errors"]] == [None, None, "Set it."]
