"""An added agent's hooks. Each is appended, since Codex knows an approved hook by its position."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from knomit_hooks.agents.api import agent_named
from knomit_hooks.agents.hook_table import HOOKS, Trigger
from knomit_hooks.install.added.api import SettingsPart, lacking
from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.install.claude import shells
from knomit_hooks.install.claude.check_hooks import not_tried, try_command
from knomit_hooks.install.claude.hook_commands import command_line_for, recognise
from knomit_hooks.install.claude.registrations import (
    Registration,
    find_registrations,
    matches,
    register,
    unregister,
    widened,
)
from knomit_hooks.install.draft import Draft
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.probes import Prober
from knomit_hooks.install.splice import JsonDraft, editing_json


class HooksPart(SettingsPart):
    """The hooks of `agent`. `fields` gives what a handler holds beside its command."""

    def __init__(self, agent: str, fields: Callable[[str, Trigger], dict[str, Any]]) -> None:
        triggers = agent_named(agent).triggers
        self._agent = agent
        self._wanted = [(hook, trigger) for hook in HOOKS for trigger in triggers.get(hook, ())]
        self._fields = fields
        self._flag = re.compile(rf"\s+--agent[ =]+([\"']?){agent}\b\1")

    def registered(self, document: JsonDraft) -> list[Registration]:
        """List the handlers that run a hook for this agent, however they are spelt."""
        return [one for one in find_registrations(document.get()) if self._flag.search(one.command)]

    def put_in(self, plan: Plan, draft: Draft) -> None:
        with editing_json(draft) as document:
            document.require(("hooks",), dict)
            for hook, trigger in self._wanted:
                self._register(document, hook, trigger)
            needed = [self._on(document, hook, trigger)[0] for hook, trigger in self._wanted]
            self._remove(document, [one for one in self.registered(document) if one not in needed])

    def take_out(self, plan: Plan, draft: Draft) -> None:
        with editing_json(draft) as document:
            self._remove(document, self.registered(document))
            for one in self.registered(document):
                draft.say(f"a command that we did not add also runs {one.runs.hook}, and stays")

    def check(self, plan: Plan, draft: Draft) -> Iterator[Diagnosis]:
        document = JsonDraft(draft)
        faults = [
            lacking("hooks", f"in {draft.name}, {fault}")
            for hook, trigger in self._wanted
            if (fault := self._fault(self._on(document, hook, trigger), trigger, hook))
        ]
        prober = Prober(str(plan.root), dict(os.environ, CLAUDE_PROJECT_DIR=str(plan.root)))
        for one in {one.command: one for one in self.registered(document)}.values():
            faults += (replace(found, name="hooks") for found in self._try(draft.name, one, prober))
        fine = Diagnosis("hooks", Level.OK, f"each is registered once, in {draft.name}, and runs")
        yield from dict.fromkeys(faults) or [fine]

    def _try(self, file: str, one: Registration, prober: Prober) -> Iterable[Diagnosis]:
        """Run a command that, but for its `--agent`, would be safe to try for Claude Code."""
        bare = self._flag.sub("", one.command)
        runs = recognise(bare)
        if runs and shells.runs_only_the_hook(replace(one, command=bare, runs=runs)):
            return try_command(file, one, prober)
        return [not_tried(file, one)]

    def _fault(self, found: list[Registration], trigger: Trigger, hook: str) -> str | None:
        if not found:
            return f"{hook} is not registered on {trigger.event}"
        if len(found) > 1:
            return f"{hook} is registered {len(found)} times on {trigger.event}"
        missed = _missed(found[0], trigger)
        return f"the matcher of {hook} misses {', '.join(missed)}" if missed else None

    def _register(self, document: JsonDraft, hook: str, trigger: Trigger) -> None:
        """Add the hook, or widen its matcher. What else the user has changed in it stays."""
        if not (found := self._on(document, hook, trigger)):
            handler = {"type": "command", "command": command_line_for(self._agent, hook)}
            register(
                document, trigger.event, trigger.matcher, handler | self._fields(hook, trigger)
            )
        elif self._is_ours(first := found[0]) and _missed(first, trigger):
            if len(document.get(first.place[:-1])) == 1:
                document.set((*first.place[:-2], "matcher"), widened(first.matcher, trigger.tools))
            else:
                unregister(document, first)
                register(document, trigger.event, trigger.matcher, first.handler)

    def _on(self, document: JsonDraft, hook: str, trigger: Trigger) -> list[Registration]:
        """List a hook's handlers on one event, with the user's own spellings first."""
        found = self.registered(document)
        same = (one for one in found if (one.runs.hook, one.event) == (hook, trigger.event))
        return sorted(same, key=self._is_ours)

    def _remove(self, document: JsonDraft, found: list[Registration]) -> None:
        for one in filter(self._is_ours, reversed(found)):
            unregister(document, one)

    def _is_ours(self, found: Registration) -> bool:
        return found.command == command_line_for(self._agent, found.runs.hook)


def _missed(found: Registration, trigger: Trigger) -> list[str]:
    return [tool for tool in trigger.tools if not matches(found.matcher, tool)]
