"""The local store's tools without a relay in between, for tests with many cases."""

import json

from knomit_hooks.base.jsonrpc import parse_message
from knomit_hooks.mcp.service import LocalService
from knomit_hooks.project.address import LOCAL, Address
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.entries import Scope
from knomit_hooks.stores.local.store import LocalStore
from tests.support.relay import tool_call


def fact(title="A fact", **fields):
    return {"topic": "gotchas", "category": "runtime", "title": title, "body": ""} | fields


class Tools:
    def __init__(self, box, folder=None):
        self.home = folder or box.project
        self.binding = Binding(Scope("repo", "shop"), Address(LOCAL, "a test", str(self.home)))
        self.reopen()

    def reopen(self):
        """Start again, as a new conversation does."""
        self._service = LocalService(self.binding)
        self.store = LocalStore(self.binding)

    def result(self, tool, **arguments):
        message = parse_message(json.dumps(tool_call(1, f"knomit_{tool}", **arguments)).encode())
        return json.loads(self._service.send(message).line)["result"]

    def call(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert "isError" not in result, result
        return json.loads(result["content"][0]["text"])

    def refusal(self, tool, **arguments):
        """Return why a call is refused, having checked that it changed no file."""
        before = self.files()
        result = self.result(tool, **arguments)
        assert result.get("isError"), result
        assert self.files() == before
        return result["content"][0]["text"]

    def learn(self, *facts):
        reply = self.call("learn", moment_name="test", facts=list(facts))
        return [commit["file"] for commit in reply["commits"]]

    def update(self, path, **updates):
        return self.call("update", file=path, moment_name="test", updates=updates)

    def retract(self, path):
        return self.call("retract", file=path, moment_name="test")

    def titles(self, **query):
        return [row["title"] for row in self.call("query", **query)["facts"]]

    def file(self, path):
        return self.home / ".knomit" / path

    def files(self):
        paths = (self.home / ".knomit").rglob("*")
        return {path: path.is_file() and path.read_bytes() for path in paths}
