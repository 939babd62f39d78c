"""What the real server does with a written file, beyond the recorded exchanges."""

import httpx
import pytest

FACTS = "/api/v1/repos/shop/branches/agent:devbox-0a1b2c3d/facts"
PATH = "kb/gotchas/cart/a.md"


@pytest.fixture
def client(standin):
    standin.add_repo("shop")
    with httpx.Client(base_url=standin.url, trust_env=False, verify=False) as client:
        yield client


def put(client, path=PATH, front_matter="type: observation", start=""):
    content = f"{start}---\n{front_matter}\n---\n# A title\n\nA body.\n"
    return client.put(f"{FACTS}/{path}", json={"content": content})


def listed(client):
    return client.get(FACTS).json()["_embedded"]["facts"]


def test_absent_numbers_are_zero_and_unknown_keys_are_dropped(client):
    fact = put(client, front_matter="entities:\n  - no\nowner: ops").json()

    assert (fact["entities"], fact["confidence"]) == (["no"], 0)
    assert not {"owner", "sources"} & set(fact)


@pytest.mark.parametrize(
    "fault",
    [
        {"start": "\ufeff"},
        {"front_matter": ""},
        {"front_matter": "confidence: 1.5"},
        {"front_matter": "type: policy"},
        {"front_matter": "origin: distilled"},
        {"front_matter": 'entities: ["\\ud83d\\ude00"]'},
        {"front_matter": 'refs: ["src://0123456789ab/a.py@1234567:1234567"]'},
    ],
)
def test_a_file_that_the_server_cannot_read_is_refused(client, fault):
    assert put(client, **fault).status_code == 422
    assert listed(client) == []


@pytest.mark.parametrize("path", ["notes/gotchas/a.md", "kb/.drafts/a.md"])
def test_some_paths_are_accepted_and_never_listed(client, path):
    assert put(client, path).status_code == 200
    assert listed(client) == []


def test_a_path_with_upper_case_is_listed_with_no_date_and_cannot_be_read(client):
    put(client, "kb/gotchas/Cart.md")

    assert [row.get("committed_at") for row in listed(client)] == [None]
    assert client.get(f"{FACTS}/kb/gotchas/Cart.md").status_code == 404


def test_a_ref_needs_a_fact_that_the_repo_once_had(client, standin):
    own = f"kb://{standin.repo('shop').id}/{PATH}"
    assert put(client, "kb/meta/b.md", f"refs: ['{own}']").status_code == 422

    put(client)
    standin.retract("shop", PATH)

    assert put(client, "kb/meta/b.md", f"refs: [{PATH}]").json()["refs"][0]["raw"] == own
