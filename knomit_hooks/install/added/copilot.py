"""Copilot CLI, which reads Claude Code's files. Hooks of its own would run twice."""

import os
from collections.abc import Iterator
from pathlib import Path

from knomit_hooks.install.added.api import AddedAgent
from knomit_hooks.install.added.user_config import names_in, read_commented_json
from knomit_hooks.install.api import Diagnosis
from knomit_hooks.install.plan import Plan


class CopilotSetup(AddedAgent):
    """Adding it only brings it into doctor's report."""

    name = "copilot"
    title = "Copilot CLI"
    approval = (
        "Start `copilot` in this folder, and trust the folder. It uses Claude Code's files, and "
        "asks before a fact is saved"
    )

    def check_approvals(self, plan: Plan, start: str) -> Iterator[Diagnosis]:
        folder = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
        trusted = names_in(read_commented_json(Path(folder, "config.json")), "trustedFolders")
        covers = (plan.root.is_relative_to(os.path.realpath(one)) for one in trusted)
        yield self.trust(is_trusted=any(covers))
