"""Filling the queue from a project's earlier conversations."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from knomit_hooks.agents import transcripts
from knomit_hooks.agents.api import Workspace
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons.filing import file_findings, withdraw_findings
from knomit_hooks.lessons.folder import ProposalFolder, moment_of, timestamp
from knomit_hooks.lessons.signals.detectors import Detectors


@dataclass
class Backfilled:
    """How many transcripts were read, how many findings were new, and what went wrong."""

    transcripts: int
    findings: int = 0
    warnings: list[str] = field(default_factory=list)


def backfill(workspace: Workspace, report: Callable[[int, int], None]) -> Backfilled:
    """Read every transcript of the project, calling `report` with how many are done, of all."""
    folder = ProposalFolder(workspace.project)
    paths = transcripts.transcripts_of(workspace.project)
    result = Backfilled(len(paths))
    for done, path in enumerate(paths):
        report(done, len(paths))
        try:
            conversation, detectors, damage = _read(workspace, path)
        except KnomitError as error:
            result.warnings.append(str(error))
            continue
        if damage:
            result.warnings.append(str(damage))
        withdraw_findings(folder, conversation, detectors.taken_back)
        if findings := detectors.finish():
            ended = os.path.getmtime(path)
            for finding in findings:
                finding.at = timestamp(moment_of(finding.at) or ended)
            filed = file_findings(
                folder, conversation, findings, thresholds=detectors.thresholds, moment=ended
            )
            result.findings += len(filed.added)
    return result


def _read(workspace: Workspace, path: str) -> tuple[str, Detectors, KnomitError | None]:
    """Run detectors over a transcript. Return its conversation, them, and what was passed over."""
    with transcripts.open_transcript(path) as transcript:
        detectors = Detectors(transcript.conversation, workspace.settings, workspace.project.root)
        for event in transcript.events():
            detectors.observe(event)
        return transcript.conversation, detectors, transcript.damage()
