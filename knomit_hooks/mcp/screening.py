"""Screening what passes through the relay: no secret goes to a store, no unseen text to a model.

A message that needs no change keeps its bytes.
"""

import contextlib
import json
from dataclasses import replace
from typing import Any

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.jsonrpc import CALL_TOOL, RpcMessage, build_message
from knomit_hooks.facts.screening import screen, without_invisible

_WRITING_TOOLS = ("learn", "update", "retract", "review", "hypothesize")


def screened_call(message: RpcMessage) -> RpcMessage:
    """Return a call that writes, without its invisible text. Raise if it holds a secret."""
    if message.method != CALL_TOOL:
        return message
    call = json.loads(message.line)
    match call.get("params"):
        case {"name": str(tool), "arguments": dict(given)} if tool.endswith(_WRITING_TOOLS):
            parsed = {name: _parsed(value) for name, value in given.items()}
            changed = {name: new for name, new in screen(parsed).items() if new != parsed[name]}
            for name, new in changed.items():
                given[name] = new if given[name] is parsed[name] else json.dumps(new)
            if changed:
                return replace(message, line=json.dumps(call).encode())
    return message


def refusal_of(call: RpcMessage, error: KnomitError) -> RpcMessage:
    """Answer a call with a tool's failure, which the model reads and can put right."""
    content = [{"type": "text", "text": f"{error}; nothing was written"}]
    return build_message(id=call.id, result={"content": content, "isError": True})


def visible_line(line: bytes) -> bytes:
    """Return a message for the client without invisible text, in a tool's JSON result too."""
    if line.isascii() and b"\\u" not in line:
        return line
    message = json.loads(line)
    shown = without_invisible(message)
    match shown:
        case {"result": {"content": list(blocks)}}:
            for block in blocks:
                if isinstance(block, dict) and isinstance(block.get("text"), str):
                    block["text"] = _visible_json(block["text"])
    return line if shown == message else json.dumps(shown).encode()


def _visible_json(written: str) -> str:
    """Drop invisible text that JSON spells as escapes, which a model reads just as well."""
    if "\\u" not in written or (data := _parsed(written)) is written:
        return written
    shown = without_invisible(data)
    return written if shown == data else json.dumps(shown).replace("<", "\\u003c")


def _parsed(value: Any) -> Any:
    """Return the list or object that `value` spells in JSON, as a review's answer does."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
