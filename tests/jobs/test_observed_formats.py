"""Each spelling that a format allows gives the same observation. No database is needed."""

import json

import pytest

from cypher.progress import silent
from graph_model.errors import KgError
from ingest import observe
from ingest.cache import Cache
from ingest.pipeline import build
from ingest.scan.survey import Survey
from tests.support.build import named_edges
from tests.support.trees import write


def span(**fields):
    peer = {"key": "service.peer.name", "value": {"stringValue": "billing"}}
    host = {"key": "server.address", "value": {"stringValue": "mesh.local"}}
    times = {"startTimeUnixNano": "1000000", "endTimeUnixNano": "3000000"}
    return {"traceId": "a1", "spanId": "b1", "kind": 3, "attributes": [host, peer], **times, **fields}


def otlp(key="resourceSpans", scopes="scopeSpans", **fields):
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "web"}}]}
    return {key: [{"resource": resource, scopes: [{"spans": [span(**fields)]}]}]}


TAGS = [{"key": "span.kind", "value": "client"}, {"key": "peer.service", "value": "billing"}]
JAEGER = {
    "traceID": "1",
    "spans": [
        {"traceID": "1", "spanID": "a", "processID": "p", "startTime": 1, "duration": 2000, "tags": TAGS}
    ],
    "processes": {"p": {"serviceName": "web"}},
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "file").write_bytes(text.encode(encoding))
        (reading,) = observe.read_file(tmp_path / "file", "prod")
        return reading

    return read


def calls(reading):
    return [
        (call.service, call.subject, call.count, call.total_ms) for call in reading.observation.dependencies
    ]


@pytest.mark.parametrize(
    "documents",
    [
        [otlp()],
        [{"result": otlp()}],
        [[{"result": otlp()}]],
        [otlp("batches")],
        [otlp(scopes="instrumentationLibrarySpans")],
        [otlp(kind="3")],
        [otlp(kind="SPAN_KIND_CLIENT", parentSpanId=None, status=None, events=None)],
        [{"resourceMetrics": [{"padding": "x" * 5000}]}, otlp()],
        [{"data": [JAEGER]}],
        [{"total": 0, "errors": None, "data": [JAEGER]}],
        [JAEGER],
        [[JAEGER]],
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_traces(read, documents, encoding):
    assert calls(read("\n".join(map(json.dumps, documents)), encoding)) == [("web", "billing", 1, 2)]


@pytest.mark.parametrize("code", [2, "2", "STATUS_CODE_ERROR"])
def test_a_failed_span(read, code):
    assert read(json.dumps(otlp(status={"code": code}))).observation.dependencies[0].errors == 1


def test_traces_that_yield_nothing_say_why(read):
    assert "no span" in read('{"result": {}}').why_empty
    assert "no span" in read('{"data": [], "total": 0}').why_empty
    assert "none of its spans (1)" in read(json.dumps(otlp(kind=1))).why_empty


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (json.dumps(otlp()) + '\n{"resourceSpans": [hunter2]}', "line 2, column 20"),
        ('{"resourceSpans": [\n{"scope', "line 2, column 2"),
        ('{"files": {"a.py":\n  {"executed_lines": [1,]}}}', "line 2, column 2"),
        ('{"format_version": "1.0",\n\n hunter2}', "line 3, column 2"),
        ('{"flags":\n {hunter2', "line 2, column 3"),
        ("apiVersion: v1\nkind: List\nitems: [\n  a: b: c\n", "line 4"),
        ('{"resourceSpans": [{"scopeSpans": [{"spans": [{"spanId": "1"}]}]}]}', "lacks 'traceId'"),
        (" \n", "is empty"),
    ],
)
def test_a_broken_file_gives_its_position_and_none_of_its_text(read, text, fault):
    with pytest.raises(KgError, match=fault) as raised:
        read(text)
    assert "hunter2" not in str(raised.value)


def test_a_broken_stream_that_is_too_large_to_load_gives_a_byte(read, monkeypatch):
    monkeypatch.setattr(observe, "MAX_BYTES", 10)
    with pytest.raises(KgError, match="before byte 21"):
        read('{"resourceSpans": [{"')


@pytest.mark.parametrize(
    "functions",
    [
        "FN:3,used\nFN:9,idle\nFNDA:2,used\nFNDA:0,idle",
        "FN:3,4,used\nFNDA:2,used ",
        "FNL:0,3,4\nFNA:0,2,used",
    ],
)
def test_lcov(read, functions):
    reading = read(f"# A comment\nTN:\nSF: src/a b.js \t\n{functions}\nDA:4,2,abc\nDA:9,0\nend_of_record\n")
    assert (reading.observation.lines, reading.entered) == ({"src/a b.js": {"": [4]}}, {"src/a b.js": {3}})


@pytest.mark.parametrize(
    ("variables", "is_joined"),
    [
        ({"OTEL_RESOURCE_ATTRIBUTES": "team=a, service.name = w%65b,service.namespace=b"}, True),
        ({"OTEL_RESOURCE_ATTRIBUTES": "service.name=web", "OTEL_SERVICE_NAME": "other"}, False),
        ({"OTEL_RESOURCE_ATTRIBUTES": "service.name=other", "OTEL_SERVICE_NAME": "web"}, True),
    ],
)
def test_a_service_is_known_by_the_name_that_its_variables_give_it(read, tmp_path, variables, is_joined):
    services = {"front": {"image": "a", "environment": variables}, "billing": {"image": "b"}}
    root = write(
        tmp_path / "repo",
        "--- kg.toml\nenvironments.prod.compose = ['c.yaml']\n"
        f"--- c.yaml\n{json.dumps({'services': services})}",
    )
    survey = Survey({"repo": root}, None, Cache(None), [read(json.dumps(otlp())).observation])
    assert (("front", "billing") in named_edges(build(survey, silent, 0).graph, "DEPENDS_ON")) == is_joined
