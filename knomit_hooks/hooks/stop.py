"""After each turn, and when a conversation ends: file its friction for a person to review."""

from knomit_hooks.agents.api import Call, Response, SessionEnded, TurnEnded, failed, skipped
from knomit_hooks.base import reasons
from knomit_hooks.lessons.gathering import gather

_NOTICE = (
    "knomit: this conversation may hold a lesson ({}). Review it with /octopus:review-proposals."
)


def respond(call: Call, event: TurnEnded | SessionEnded) -> Response:
    """Read what is new in the transcript, and file any findings."""
    with call.open_transcript() as transcript:
        conversation = event.conversation or transcript.conversation
        gathered = gather(call, conversation, transcript, is_ending=isinstance(event, SessionEnded))
    if gathered.has_filed:
        notice = _NOTICE.format(gathered.to_review) if gathered.to_review else ""
        return Response(for_user=notice, cause=gathered.problem)
    if gathered.problem:
        return failed(gathered.problem)
    return skipped(reasons.NO_FINDINGS, "nothing new met a threshold")
