"""A model that follows a script, behind enough of the Messages API for the real Claude Code."""

import collections
import itertools
import json
from dataclasses import dataclass

from tests.support.loopback import EVENT_STREAM, HANG, LoopbackServer, Reply, event

SUMMARY = "The conversation so far, in brief."
SUBAGENT_TASK = "This is a task for a subagent."
"""Put this in an Agent call's prompt, and the subagent plays `subagent_steps`."""


def say(text):
    """A step that ends the turn. A bare string does as well."""
    return {"type": "text", "text": text}


def use(tool, /, **arguments):
    """A step that calls a tool."""
    return {"type": "tool_use", "name": tool, "input": arguments}


def ask(question, *labels, multi_select=False):
    """A step that calls AskUserQuestion."""
    options = [{"label": label, "description": f"Choose {label}"} for label in labels]
    asked = {"question": question, "header": "Choice", "options": options}
    return use("AskUserQuestion", questions=[asked | {"multiSelect": multi_select}])


@dataclass
class Prompt:
    """One request to the model."""

    body: dict

    @property
    def text(self):
        """All that its messages say. What a hook adds can be under any role."""
        return _text_in(self.body["messages"])

    @property
    def news(self):
        """What its messages say after the model's own last one."""
        messages = self.body["messages"]
        own = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
        return _text_in(messages[own[-1] + 1 if own else 0 :])

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", [])]


class ScriptedModel(LoopbackServer):
    """Plays one step for each request, and says "Done." when it has none left.

    A step is `say`, `use` or `ask`, a list of those, a function from the Prompt to any of these,
    or HANG. What it received is in `prompts`, `subagent_prompts` and `compaction_prompts`.
    """

    def __init__(self):
        super().__init__()
        self.steps = collections.deque()
        self.subagent_steps = collections.deque()
        self.prompts = []
        self.subagent_prompts = []
        self.compaction_prompts = []
        self._next_usage = None
        self._numbers = itertools.count(1)

    def fill_context(self):
        """Report a full context with the next reply, so that Claude Code compacts by itself."""
        self._next_usage = 990_000

    def answer(self, request):
        route = request.path.partition("?")[0]
        if route == "/v1/messages/count_tokens":
            return Reply(200, {"input_tokens": 100})
        if route != "/v1/messages":
            return Reply(404, {})
        prompt = Prompt(request.json)
        step = self._step_for(prompt)
        step = step(prompt) if callable(step) else step
        if step is HANG:
            return HANG
        message = self._message(prompt, step if isinstance(step, list) else [step])
        if not prompt.body.get("stream"):
            return Reply(200, message)
        return Reply(200, "".join(event(e["type"], e) for e in _events(message)), EVENT_STREAM)

    def _step_for(self, prompt):
        if "detailed summary" in prompt.news and "<summary>" in prompt.news:
            self.compaction_prompts.append(prompt)
            return f"<summary>{SUMMARY}</summary>"
        if not prompt.tools:
            # The client's own errands, such as finding a title, must not use up the script.
            return "Fine."
        is_subagent = SUBAGENT_TASK in _text_in(prompt.body["messages"][0])
        (self.subagent_prompts if is_subagent else self.prompts).append(prompt)
        steps = self.subagent_steps if is_subagent else self.steps
        return steps.popleft() if steps else "Done."

    def _message(self, prompt, steps):
        blocks = [say(step) if isinstance(step, str) else dict(step) for step in steps]
        calls = [block for block in blocks if block["type"] == "tool_use"]
        for call in calls:
            call["id"] = f"toolu_{next(self._numbers):06}"
        usage, self._next_usage = self._next_usage or 100, None
        return {
            "id": f"msg_{next(self._numbers):06}",
            "type": "message",
            "role": "assistant",
            "model": prompt.body["model"],
            "content": blocks,
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": usage, "output_tokens": 1},
        }


def _events(message):
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            arguments = json.dumps(block["input"], default=str)
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": arguments}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"]}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 1}}
    yield {"type": "message_stop"}


def _text_in(content):
    if isinstance(content, list):
        return "\n".join(map(_text_in, content))
    if isinstance(content, dict):
        return _text_in(content.get("text") or content.get("content") or "")
    return content
