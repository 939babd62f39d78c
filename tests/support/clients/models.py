"""Models that follow a script, behind as much of each maker's streaming API as its client needs."""

import collections
import json
from dataclasses import dataclass

from tests.support.loopback import EVENT_STREAM, LoopbackServer, Reply

# The answer to any errand of a client's own, in the form that Gemini asks of a summary.
SUMMARY = "<state_snapshot>All is well.</state_snapshot>"


@dataclass
class ToolCall:
    """A step that calls a tool. `arguments` is text for a tool that takes no JSON."""

    tool: str
    arguments: dict | str


class _Model(LoopbackServer):
    """Plays one step, a ToolCall or the words that end a turn, for each request that offers tools.

    `heard` holds all the text of each such request, bar the tools' own descriptions.
    """

    def __init__(self):
        super().__init__()
        self.steps = collections.deque()
        self.heard = []

    def answer(self, request):
        if request.method != "POST":
            return Reply(404, {})
        step, body = SUMMARY, request.json
        if self.is_turn(body):
            self.heard.append(_text_in({key: body[key] for key in body if key != "tools"}))
            step = self.steps.popleft() if self.steps else "Done."
        return self.reply(request, step, f"id_{len(self.heard)}")

    def is_turn(self, body):
        """Tell the conversation from the client's own errands, such as finding a title."""
        return bool(body.get("tools"))

    def reply(self, request, step, name):
        raise NotImplementedError


class ResponsesModel(_Model):
    """OpenAI's Responses API, for Codex."""

    def is_turn(self, body):
        is_summary = "CHECKPOINT COMPACTION" in _text_in(body["input"][-1])
        return not (is_summary or "format" in (body.get("text") or {}))

    def reply(self, request, step, name):
        if isinstance(step, str):
            words = {"type": "output_text", "text": step}
            item = {"type": "message", "role": "assistant", "content": [words]}
        else:
            item = {"type": "custom_tool_call", "name": step.tool, "input": step.arguments}
            item["call_id"] = name
        usage = dict.fromkeys(("input_tokens", "output_tokens", "total_tokens"), 1)
        return _stream(
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": name, "usage": usage}},
        )


class GeminiModel(_Model):
    """Google's generateContent."""

    def reply(self, request, step, name):
        if isinstance(step, str):
            part = {"text": step}
        else:
            part = {"functionCall": {"name": step.tool, "args": step.arguments}}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        whole = {"candidates": [candidate], "totalTokens": 1}
        return _stream(whole) if "alt=sse" in request.path else Reply(200, whole)


class ChatModel(_Model):
    """OpenAI's Chat Completions, for Copilot."""

    def reply(self, request, step, name):
        if isinstance(step, str):
            delta, ending = {"content": step}, "stop"
        else:
            function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": name, "type": "function", "function": function}
            delta, ending = {"tool_calls": [call]}, "tool_calls"
        choice = {"index": 0, "delta": delta | {"role": "assistant"}, "finish_reason": ending}
        chunk = {"id": name, "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
        return _stream(chunk | {"choices": [choice]})


def _stream(*events):
    return Reply(200, "".join(f"data: {json.dumps(one)}\n\n" for one in events), EVENT_STREAM)


def _text_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(_text_in, value)) if isinstance(value, list) else str(value)
