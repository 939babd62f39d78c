"""The stand-in answers as the real server was recorded answering."""

import json
import re

import httpx
import pytest

from tests.support.sandbox import FIXTURES
from tests.support.standin import StandIn

LINES = (FIXTURES / "knomit" / "recordings.jsonl").read_bytes().splitlines()
RECORDINGS = {recording["name"]: recording for recording in map(json.loads, LINES)}

# Each of these changes the state, or needs what the one before it returned.
STORIES = (
    ("mcp_learn", "mcp_update", "mcp_retract", "mcp_retract_missing_error"),
    ("mcp_query_page1", "mcp_query_page2"),
    ("mcp_learn_principle",),
    ("mcp_sse_response",),
)
WRITING_FILES = (
    "put_repo_exists_error",
    "put_ref_to_missing_fact_error",
    "put_new",
    "put_with_fact_ref",
    "put_then_get",
    "put_overwrite",
    "put_no_front_matter_error",
)
INDEPENDENT = sorted(set(RECORDINGS).difference(*STORIES, WRITING_FILES, ["repo_create"]))

# What differs from one real server to the next: ids, clocks, prose, and the embedder's scores.
UNSTABLE = {"uid", "commit", "hash", "created_at", "updated_at", "date", "score", "instructions"}
UNREAD = {"description", "highlights", "avg_confidence", "default_axis"}
FACT_FILE = r"[0-9a-f]{8}\.md"
CURSOR = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


@pytest.fixture(scope="module")
def corpus():
    with StandIn() as server:
        server.load_corpus()
        yield server


def send(server, request):
    body = request["body"]
    content = body if body is None or isinstance(body, str) else json.dumps(body)
    url = server.url + request["path"]
    options = {"headers": request["headers"], "trust_env": False, "verify": False}
    return httpx.request(request["method"], url, content=content, **options)


def comparable(value, key=None):
    if key in UNSTABLE:
        return "a number" if isinstance(value, (int, float)) else type(value).__name__
    if isinstance(value, dict):
        return {
            name: comparable(child, name)
            for name, child in value.items()
            # Only a listing's links are followed by anyone.
            if name not in UNREAD and (name != "_links" or "_embedded" in value)
        }
    if isinstance(value, list):
        items = [comparable(item) for item in value]
        return sorted(items, key=lambda row: row["path"]) if key == "results" else items
    if key == "text" and value.startswith("{"):
        return comparable(json.loads(value))
    if key == "detail":
        return value.removesuffix("\n\n<omitted>")
    if key == "text":
        # A refusal names the file that would have been written.
        return re.sub(FACT_FILE, "ID.md", value.removesuffix("\n\n<omitted>"))
    return value


def assert_same(response, recorded):
    assert response.status_code == recorded["status"]
    assert response.headers.get("Content-Type") == recorded["content_type"]
    assert ("Mcp-Session-Id" in response.headers) == ("Mcp-Session-Id" in recorded["headers"])
    body = response.text if isinstance(recorded["body"], str) else response.json()
    assert comparable(body) == comparable(recorded["body"])


@pytest.mark.parametrize("name", INDEPENDENT)
def test_an_exchange_matches_its_recording(corpus, name):
    assert_same(send(corpus, RECORDINGS[name]["request"]), RECORDINGS[name]["response"])


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story[0])
def test_a_run_of_exchanges_matches_its_recordings(standin, story):
    standin.load_corpus()
    standin.sse = story == ("mcp_sse_response",)
    chosen = "ab4333e4.md|cf4bf6db.md|e5818b90-ac75-4ee4-a56b-e50990b059b5"
    ours = None
    for name in story:
        recording = json.dumps(RECORDINGS[name])
        request = json.loads(re.sub(chosen, ours or r"\g<0>", recording))["request"]
        response = send(standin, request)
        # The first reply shows which file name or cursor the stand-in chose in their place.
        ours = ours or [*re.findall(f"{FACT_FILE}|{CURSOR}", response.text), ""][-2:][0]
        assert_same(response, json.loads(re.sub(chosen, ours, recording))["response"])


def test_writing_files_matches_its_recordings(standin):
    standin.add_repo("harbour")
    standin.repo("harbour").id = "bd7eb75dfeec"

    for name in WRITING_FILES:
        assert_same(send(standin, RECORDINGS[name]["request"]), RECORDINGS[name]["response"])


def test_creating_a_repo_ends_as_recorded(standin):
    recording = RECORDINGS["repo_create"]

    response = send(standin, recording["request"])

    assert response.headers["Content-Type"] == recording["response"]["content_type"]
    ours, theirs = (
        [comparable(json.loads(line)) for line in text.splitlines()[-2:]]
        for text in (response.text, recording["response"]["body"])
    )
    assert ours == theirs
