"""Reading a transcript for what it holds, without filing anything."""

from knomit_hooks.agents import events, transcripts
from knomit_hooks.agents.api import Workspace
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons.signals.detectors import Detectors
from knomit_hooks.lessons.signals.finding import Finding
from knomit_hooks.lessons.signals.intents import Intent, Intents

# A compaction can leave two rows, a boundary and a summary, each of which starts a stretch.
_MOST_STRETCHES = 3


class TranscriptScan:
    """The findings and intents from a transcript's offset on, oldest first.

    `has_dialogue` says whether anyone spoke there, and `damage` what could not be read. A file of
    which nothing can be read raises instead.
    """

    def __init__(self, transcript: events.Transcript, detectors: Detectors) -> None:
        intents = Intents()
        self.has_dialogue = False
        for event in transcript.events():
            intents.observe(event, detectors.observe(event))
            self.has_dialogue = self.has_dialogue or _is_dialogue(event)
        self.findings: list[Finding] = detectors.finish()
        self.intents: list[Intent] = intents.found()
        self.broken_lines = transcript.broken_lines
        self.damage: KnomitError | None = transcript.damage()
        if self.damage and not transcript.rows_read:
            raise self.damage


def scan_whole(workspace: Workspace, path: str) -> TranscriptScan:
    """Run every detector over the transcript at `path`, with the workspace's settings."""
    with transcripts.open_transcript(path) as transcript:
        return TranscriptScan(transcript, Detectors("", workspace.settings, workspace.project.root))


def scan_last_stretch(
    workspace: Workspace, transcript: events.Transcript, *, just_compacted: bool
) -> TranscriptScan:
    """Find the quotations and intents in what a compaction is summarising, or just has."""
    for start in transcript.stretch_starts()[:_MOST_STRETCHES]:
        transcript.offset = start
        scan = TranscriptScan(
            transcript, Detectors("", workspace.settings, None, quotations_only=True)
        )
        # The agent may already have recorded the compaction that we are answering.
        if scan.has_dialogue or not just_compacted:
            break
    return scan


def _is_dialogue(event: events.Event) -> bool:
    is_spoken = isinstance(event, (events.Message, events.Reply, events.ToolCall))
    return is_spoken and not isinstance(event, events.QueuedMessage)
