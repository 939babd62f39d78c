"""A fresh repo on a knomit server, real or stand-in, seeded only as any client could."""

import json
import secrets

import httpx


class KnowledgeBase:
    def __init__(self, url, preset="code"):
        self.url = url.rstrip("/")
        self.repo = _unique("test")
        self._session = {}
        wanted = {"name": self.repo, "mode": "preset", "ontology_preset": preset}
        progress = self._request("POST", "/repos", wanted).text.splitlines()
        assert json.loads(progress[-1])["type"] == "done", progress
        described = self._request("GET", f"/repos/{self.repo}").json()
        self.uid = described["uid"]
        self.route = f"/repos/{self.repo}/branches/{described['agent_branch'].replace('/', ':')}"
        client = {"name": "tests", "version": "1"}
        self._rpc("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)

    def learn(self, title, topic="gotchas", **fields):
        return self.learn_many([{"title": title, "topic": topic} | fields])[0]

    def learn_many(self, facts):
        """Each fact gets a category of its own, or a real server might merge similar ones."""
        whole = [
            {"topic": "gotchas", "category": _unique("c"), "body": fact["title"]} | fact
            for fact in facts
        ]
        return [commit["file"] for commit in self.call("knomit_learn", facts=whole)["commits"]]

    def principle(self, title, domain="global"):
        rules = {"kind": "pragmatic", "type": "policy", "entities": ["designer"]}
        return self.learn(title, "principles", domain=[domain], **rules)

    def update(self, path, **updates):
        self.call("knomit_update", file=path, updates=updates)

    def retract(self, path):
        self.call("knomit_retract", file=path)

    def another_repo(self):
        return KnowledgeBase(self.url)

    def lens(self, reads=()):
        """Create a lens that writes to this repo, and return its name."""
        members = {"write": {"uid": self.uid}, "reads": [{"uid": other.uid} for other in reads]}
        return self._request("POST", "/lenses", {"name": _unique("lens")} | members).json()["name"]

    def titles(self):
        rows = self._request("GET", f"{self.route}/facts?limit=500").json()["_embedded"]["facts"]
        return sorted(row["title"] for row in rows)

    def call(self, tool, **arguments):
        result = self._rpc("tools/call", name=tool, arguments={"moment_name": "test"} | arguments)
        text = result["content"][0]["text"]
        assert not result.get("isError"), text
        return json.loads(text)

    def _rpc(self, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        response = self._request("POST", f"{self.route}/mcp", message)
        if session := response.headers.get("Mcp-Session-Id"):
            self._session = {"Mcp-Session-Id": session}
        # In an event stream, the response comes after any notifications.
        return json.loads(response.text.rpartition("\ndata:")[2])["result"]

    def _request(self, method, route, body=None):
        response = httpx.request(
            method,
            f"{self.url}/api/v1{route}",
            json=body,
            headers={"Accept": "application/json, text/event-stream"} | self._session,
            timeout=120,
            trust_env=False,
            # Loading certificates takes far longer than a request on loopback.
            verify=self.url.startswith("https"),
        )
        assert response.is_success, response.text
        return response


def _unique(prefix):
    return f"{prefix}-{secrets.token_hex(5)}"
