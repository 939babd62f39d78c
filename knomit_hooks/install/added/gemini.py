"""Gemini CLI: its files in .gemini, and what its user has approved."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from knomit_hooks.agents.gemini.config import files_with_block, gemini_home
from knomit_hooks.agents.hook_table import HOOKS, Trigger
from knomit_hooks.install import bundled
from knomit_hooks.install.added import skills
from knomit_hooks.install.added.api import AddedAgent, AddedFile, SettingsPart, lacking
from knomit_hooks.install.added.entries import EntryPart, JsonServers
from knomit_hooks.install.added.hooks import HooksPart
from knomit_hooks.install.added.instructions import GEMINI_BLOCK, GeminiImport, suits_gemini_alone
from knomit_hooks.install.added.launch import RelayCommand
from knomit_hooks.install.added.user_config import names_in, read_commented_json, table_at
from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.install.draft import Draft
from knomit_hooks.install.layout import GEMINI_MD, GEMINI_SETTINGS
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.splice import JsonDraft, editing_json

_NAME = "gemini"
_SKILLS = ".gemini/skills"
_COMMANDS = ".gemini/commands"
_DISABLED = ("skills", "disabled")


class _HiddenSkills(SettingsPart):
    """Switches off a skill for people only, where Gemini would offer it to the model."""

    def put_in(self, plan: Plan, draft: Draft) -> None:
        with editing_json(draft) as document:
            for name in self._exposed(plan, document):
                document.add(_DISABLED, name)
                draft.before.disabled_skills = sorted({*draft.before.disabled_skills, name})

    def take_out(self, plan: Plan, draft: Draft) -> None:
        with editing_json(draft) as document:
            for name in draft.before.disabled_skills:
                if document.require(_DISABLED, list) and name in document.get(_DISABLED):
                    document.prune((*_DISABLED, document.get(_DISABLED).index(name)))

    def check(self, plan: Plan, draft: Draft) -> Iterator[Diagnosis]:
        for name in self._exposed(plan, JsonDraft(draft)):
            yield lacking("files", f"the model can start {name}, which is for people only")

    def _exposed(self, plan: Plan, document: JsonDraft) -> list[str]:
        disabled = names_in(table_at(document.get(), "skills"), "disabled")
        return [
            skill.name
            for skill in skills.skills()
            if skill.is_for_people_only
            and skill.name not in disabled
            and skills.found_already(plan.root, skill, _SKILLS)
        ]


def _fields(hook: str, trigger: Trigger) -> dict[str, Any]:
    # With no name, Gemini shows the user the whole command.
    return {"name": _hook_name(hook), "timeout": trigger.timeout * 1000}


class GeminiSetup(AddedAgent):
    """Gemini offers every skill to the model, so what only a person may start is a command."""

    name = _NAME
    title = "Gemini CLI"
    approval = (
        "Start `gemini` in this folder, not below it, and trust the folder. It warns once of the "
        "new hooks, and asks before a tool runs"
    )
    files = (
        AddedFile(
            GEMINI_SETTINGS,
            EntryPart(_NAME, JsonServers, RelayCommand.as_entry),
            HooksPart(_NAME, _fields),
            _HiddenSkills(),
        ),
        AddedFile(GEMINI_MD, GeminiImport()),
    )

    def copies(self, root: Path) -> dict[str, str]:
        review = skills.review()
        copies = {f"{_COMMANDS}/octopus/{review.name}.toml": _as_command(review)}
        if suits_gemini_alone(root):
            copies[GEMINI_BLOCK] = f"{bundled.block()}\n"
        for skill in skills.skills():
            if skill.is_for_people_only:
                copies[f"{_COMMANDS}/{skill.name}.toml"] = _as_command(skill)
            elif not skills.found_already(root, skill, _SKILLS):
                copies[f"{_SKILLS}/{skill.name}/SKILL.md"] = skill.text
        return copies

    def check_approvals(self, plan: Plan, start: str) -> Iterator[Diagnosis]:
        folder = Path(gemini_home(), ".gemini")
        paths = (folder / "settings.json", plan.root / GEMINI_SETTINGS.name)
        settings = {path: read_commented_json(path) for path in paths}
        yield self.trust(is_trusted=_is_trusted(plan.root, folder, settings[paths[0]]))
        keys = plan.record.agents[_NAME].entries
        for path, content in settings.items():
            for what, setting in _switched_off(content, keys):
                detail, fix = f"{what} is switched off", f"change {setting} in {path}"
                yield Diagnosis("approval", Level.WARNING, detail, fix)
        if len(sources := files_with_block(plan.project)) > 1:
            detail, fix = f"it is read in {' and '.join(sources)}", "have Gemini CLI read only one"
            yield Diagnosis("block", Level.WARNING, detail, fix)
        if Path(start).resolve() != plan.root:
            detail = "started in a subfolder, Gemini CLI loads no hook, tool or skill"
            yield Diagnosis("subfolders", Level.WARNING, detail, f"start it in {plan.root}")


def _hook_name(hook: str) -> str:
    return f"knomit-{hook}"


def _as_command(prompt: skills.Prompt) -> str:
    body = tomlkit.string(f"\n{prompt.body}", multiline=True)
    return tomlkit.dumps({"description": prompt.description, "prompt": body})


def _is_trusted(root: Path, user_folder: Path, user_settings: dict[str, Any]) -> bool:
    """Go by the variable, the setting, and then the longest rule that covers the project."""
    if (told := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return told == "true"
    if table_at(user_settings, "security", "folderTrust").get("enabled") is False:
        return True
    path = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or user_folder / "trustedFolders.json"
    rules = read_commented_json(Path(path))
    for rule in sorted(rules, key=len, reverse=True):
        covered = os.path.dirname(rule) if rules[rule] == "TRUST_PARENT" else rule
        if root.is_relative_to(os.path.realpath(covered)):
            return rules[rule] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _switched_off(settings: dict[str, Any], keys: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each thing of ours that a settings file bars, and the setting that does it."""
    hooks, servers = table_at(settings, "hooksConfig"), table_at(settings, "mcp")
    if hooks.get("enabled") is False:
        yield "every hook", "hooksConfig.enabled"
    for hook in HOOKS:
        if _hook_name(hook) in names_in(hooks, "disabled"):
            yield hook, "hooksConfig.disabled"
    for key in keys:
        if key in names_in(servers, "excluded"):
            yield f'the MCP server "{key}"', "mcp.excluded"
        elif key not in (names_in(servers, "allowed") or keys):
            yield f'the MCP server "{key}"', "mcp.allowed"
