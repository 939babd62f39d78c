"""The standing cost: the characters that set-up adds to the real Claude Code's first request.

`python -m benchmarks.context CHECKOUT` measures the code of another checkout, for a baseline.
"""

import json
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.harness import Figure, sandbox
from tests.support.claude import Claude
from tests.support.model import Prompt, ScriptedModel
from tests.support.sandbox import Sandbox


class Loading(NamedTuple):
    """A way that the client gives tools to the model, and what release 0.2.0 cost under it."""

    name: str
    tool_search: str
    baseline: int


LOADINGS = (Loading("tools loaded", "false", 16_448), Loading("tools deferred", "true", 8_035))

# As many facts as a briefing names, with titles of a usual length.
_FACTS = {
    "invariants": ("billing", "checkout", "jobs", "search", "shipping"),
    "gotchas": ("accounts", "exports", "imports", "refunds", "stock"),
}
_TITLE = "A retry in {} reuses the stored key, or it runs twice"
_PARTS = {
    "block": r"(?s)## Shared memory \(knomit\).*?(?=</system-reminder>)",
    "skills": r"(?m)^- (?:knomit-|octopus:).*\n",
    "instructions": r"(?s)## knomit-repo-.*?(?=\n\nThe following skills)",
    "briefing": r"(?s)knomit: titles.*?(?=\n\n# Environment)",
}
_DEFERRED_TOOL = r"(?m)^mcp__knomit.*\n"
_TRIES = 10


def measure() -> Iterator[Figure]:
    for loading, parts in _added().items():
        note = ", ".join(f"{part} {size}" for part, size in parts.items())
        yield Figure(
            f"Added to the first request, {loading.name}",
            sum(parts.values()),
            "characters",
            at_most=loading.baseline * 2 // 3,
            note=f"{note}; 0.2.0 added {loading.baseline}",
        )


def _added(checkout: str | None = None) -> dict[Loading, dict[str, int]]:
    """Start a conversation in one project before set-up and after, and compare the requests."""
    with sandbox() as box, ScriptedModel() as model:
        if checkout:
            box.env["PYTHONPATH"] = checkout
        claude = Claude(box, model)
        box.commit()
        bare = {loading: _size(_first_request(claude, loading)) for loading in LOADINGS}
        _set_up(box)
        return {
            loading: _by_part(_first_request(claude, loading), bare[loading])
            for loading in LOADINGS
        }


def _first_request(claude: Claude, loading: Loading) -> Prompt:
    """On a busy machine the client may ask the model before the tools are there, so try again."""
    for _ in range(_TRIES):
        session = claude.run("Hi", env={"ENABLE_TOOL_SEARCH": loading.tool_search})
        prompt: Prompt = session.prompts[0]
        if not session.init["mcp_servers"] or _found(_PARTS["instructions"], prompt):
            return prompt
    raise RuntimeError(f"the tools did not start: {session.init['mcp_servers']}")


def _set_up(box: Sandbox) -> None:
    box.cli("init", "--server", "local").check_returncode()
    for topic, areas in _FACTS.items():
        for area in areas:
            place = ("--topic", topic, "--category", area)
            box.cli("facts", "add", _TITLE.format(area), *place).check_returncode()
    # The request quotes git's status and log, which must stay as long as they were.
    box.git("add", "-A")
    box.git("commit", "-q", "--amend", "--no-edit")


def _by_part(prompt: Prompt, bare: int) -> dict[str, int]:
    """Split what `prompt` has beyond `bare` characters. The rest is the client's own framing."""
    parts = {part: _found(pattern, prompt) for part, pattern in _PARTS.items()}
    ours = [tool for tool in prompt.body["tools"] if tool["name"].startswith("mcp__knomit")]
    parts["tools"] = sum(map(_as_sent, ours)) + _found(_DEFERRED_TOOL, prompt)
    if missing := [part for part, size in parts.items() if not size]:
        raise RuntimeError(f"the first request has no {', '.join(missing)}")
    return parts | {"framing": _size(prompt) - bare - sum(parts.values())}


def _found(pattern: str, prompt: Prompt) -> int:
    return sum(map(len, re.findall(pattern, prompt.text)))


def _size(prompt: Prompt) -> int:
    system = sum(len(block["text"]) for block in prompt.body["system"])
    return system + len(prompt.text) + sum(map(_as_sent, prompt.body["tools"]))


def _as_sent(tool: object) -> int:
    return len(json.dumps(tool, ensure_ascii=False, separators=(",", ":")))


if __name__ == "__main__":
    for loading, parts in _added(*sys.argv[1:2]).items():
        print(f"{loading.name}: {sum(parts.values())} characters, {parts}")
