"""`knomit-bridge` as a process, with the test as its MCP client."""

import itertools
import json
import sys
import threading

from tests.support.lines import JsonLinesProcess
from tests.support.sandbox import BIN

INITIALIZE = {
    "jsonrpc": "2.0",
    "id": "hello",
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "tests", "version": "1"},
    },
}
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}

_WITH_OTHER_TIMEOUTS = """
from knomit_hooks.mcp import backend, relay, session
from knomit_hooks.cli.main import bridge_main
from knomit_hooks.stores.server import mcp_client
modules = (backend, relay, session, mcp_client)
for name, seconds in {timeouts}.items():
    [module] = [one for one in modules if hasattr(one, name + "_SECONDS")]
    setattr(module, name + "_SECONDS", seconds)
bridge_main()
"""


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def tool_call(id, tool="knomit_repos", **arguments):
    return request(id, "tools/call", name=tool, arguments=arguments)


def learn(id, title):
    fact = {"topic": "gotchas", "category": "runtime", "title": title, "body": title}
    return tool_call(id, "knomit_learn", moment_name="test", facts=[fact])


def tool_result(response):
    assert "result" in response, response
    return json.loads(response["result"]["content"][0]["text"])


def reason_of(response):
    return response["error"]["data"]["reason"]


class HeldCalls:
    """Makes the server keep each tool call waiting until `release`."""

    def __init__(self, server):
        self._arrivals = threading.Semaphore(0)
        self._released = threading.Event()
        self.release = self._released.set
        server.intercept = self._hold

    def _hold(self, seen):
        if seen.json.get("method") == "tools/call":
            self._arrivals.release()
            self._released.wait(120)

    def await_arrivals(self, count=1):
        assert all(self._arrivals.acquire(timeout=60) for _ in range(count))


class RelayProcess(JsonLinesProcess):
    """In `env`, None removes a variable. `timeouts` overrides the relay's `*_SECONDS`."""

    def __init__(self, box, *arguments, cwd=None, env=None, timeouts=None):
        program = [BIN / "knomit-bridge"]
        if timeouts:
            program = [sys.executable, "-c", _WITH_OTHER_TIMEOUTS.format(timeouts=timeouts)]
        super().__init__([*program, *arguments], cwd or box.project, box.environment(env))
        self._ids = (f"call-{number}" for number in itertools.count(1))

    def ask(self, message):
        self.send(message)
        return self.receive()

    def shake_hands(self):
        """The ping is answered only after the notification has arrived."""
        response = self.ask(INITIALIZE)
        assert "result" in response, response
        self.send(INITIALIZED)
        self.assert_alive()
        return self

    def assert_alive(self):
        id = next(self._ids)
        assert self.ask(request(id, "ping")) == {"jsonrpc": "2.0", "id": id, "result": {}}

    def bound_to(self):
        """Return the name of the repo or lens that answers."""
        return tool_result(self.ask(tool_call(next(self._ids))))["binding"]
