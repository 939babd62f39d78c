"""Briefing an agent again after a compaction that no session start follows.

The first hook that can reach the model afterwards adds the briefing to whatever it has to say.
"""

from __future__ import annotations

from knomit_hooks.agents.api import Call, Compacting, Response, SessionStarted, ToolUsed, Workspace
from knomit_hooks.base import text
from knomit_hooks.memory.conversation import Conversation

_RECORD = "rebriefing"
# With less room than this left, the briefing waits for the next tool call.
_LEAST_ROOM = 5000


def note_context(call: Call) -> None:
    """Remember that a compaction has made a briefing due, or that a session start gives one."""
    if isinstance(call.event, (Compacting, SessionStarted)):
        _set_due(call, isinstance(call.event, Compacting))


def with_any_briefing(call: Call, response: Response) -> Response:
    """Return `response`, followed by the briefing if one is due."""
    event = call.event
    if not (isinstance(event, ToolUsed) and Conversation(call.project, event).load(_RECORD)):
        return response
    agent = type(call.agent)()
    agent.room = agent.room.after(f"{response.for_model}\n\n")
    if agent.room.size < _LEAST_ROOM or "session-start" in call.settings.disabled_hooks():
        return response
    from knomit_hooks.hooks import session_start

    _set_due(call, False)
    start = SessionStarted(
        is_new=False, is_compacted=False, conversation=event.conversation, cwd=event.cwd
    )
    again = Call(Workspace(agent, call.project, call.settings), start)
    again.deadline = call.deadline
    briefing = session_start.respond(again, start)
    words = text.paragraphs(response.for_model, briefing.for_model)
    return Response(words, cause=response.cause, told=response.told | briefing.told)


def _set_due(call: Call, is_due: bool) -> None:
    try:
        Conversation(call.project, call.event).save(_RECORD, {"is_due": True} if is_due else {})
    except OSError:
        # State that cannot be written must not cost a hook its output.
        return
