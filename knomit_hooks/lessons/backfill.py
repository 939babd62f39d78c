"""Filling the queue from a project's earlier conversations."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from knomit_hooks.agents.api import Agent, Workspace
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
    agent, project = workspace.agent, workspace.project
    folder, paths = ProposalFolder(project), agent.transcripts(project)
    result = Backfilled(len(paths))
    for done, path in enumerate(paths):
        report(done, len(paths))
        conversation = agent.conversation_of(path)
        detectors = Detectors(conversation, workspace.settings, project.root)
        if problem := _read(agent, path, detectors):
            result.warnings.append(str(problem))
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


def _read(agent: Agent, path: str, detectors: Detectors) -> KnomitError | None:
    """Run the detectors over a transcript, and return what kept any of it from being read."""
    try:
        with agent.open_transcript(path) as transcript:
            for event in transcript.events():
                detectors.observe(event)
    except KnomitError as error:
        return error
    return transcript.damage()
