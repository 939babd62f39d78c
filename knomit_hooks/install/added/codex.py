"""Codex: its files in .codex, and what its user has approved."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from knomit_hooks.agents.codex.config import codex_home
from knomit_hooks.base import files, text
from knomit_hooks.install.added import skills
from knomit_hooks.install.added.api import AddedAgent, AddedFile
from knomit_hooks.install.added.entries import Definition, EntryPart
from knomit_hooks.install.added.hooks import HooksPart
from knomit_hooks.install.added.instructions import CodexFallback
from knomit_hooks.install.added.launch import RelayCommand
from knomit_hooks.install.added.user_config import table_at
from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.install.claude.registrations import Registration
from knomit_hooks.install.layout import CODEX_CONFIG, CODEX_HOOKS
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.splice import JsonDraft
from knomit_hooks.install.toml_splice import TomlTable, parse_toml
from knomit_hooks.project import address

_NAME = "codex"
_SKILLS = ".codex/skills"
_HIDDEN_FROM_THE_MODEL = "policy:\n  allow_implicit_invocation: false\n"
# Codex gives a server only these, beside basics such as HOME and PATH.
_PASSED_ON = (
    *address.VARIABLES,
    "CODEX_HOME",
    *("KNOMIT_MODEL_DIR", "XDG_STATE_HOME", "XDG_CACHE_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"),
)
_DEFAULT_TIMEOUT = 600


def _entry(relay: RelayCommand) -> Definition:
    passed_on = dict.fromkeys([*_PASSED_ON, *relay.variables])
    return relay.as_plain_entry() | {"env_vars": list(passed_on)}


_ENTRY = EntryPart(_NAME, lambda draft: TomlTable(draft, "mcp_servers"), _entry)
_HOOKS = HooksPart(_NAME, lambda hook, trigger: {"timeout": trigger.timeout})


class CodexSetup(AddedAgent):
    """Codex has no commands of a project's, so the review is a skill that only a person starts."""

    name = _NAME
    title = "Codex"
    approval = (
        "Start `codex` in this folder, trust the folder, and approve each knomit hook in /hooks; "
        "`codex exec` skips the others without a word. `$review-proposals` reviews your lessons"
    )
    files = (AddedFile(CODEX_CONFIG, CodexFallback(), _ENTRY), AddedFile(CODEX_HOOKS, _HOOKS))

    def copies(self, root: Path) -> dict[str, str]:
        copies = {}
        for skill in skills.skills():
            if (folder := skills.found_already(root, skill, _SKILLS)) is None:
                folder = f"{_SKILLS}/{skill.name}"
                copies[f"{folder}/SKILL.md"] = skill.text
            if skill.is_for_people_only:
                copies[f"{folder}/agents/openai.yaml"] = _HIDDEN_FROM_THE_MODEL
        review = skills.review()
        named = review.text.replace("---\n", f"---\nname: {review.name}\n", 1)
        folder = f"{_SKILLS}/{review.name}"
        copies[f"{folder}/SKILL.md"] = named
        # A skill of the project's own may have this name, and must not be hidden.
        found = files.read_bytes(root / folder / "SKILL.md")
        if found is None or b"knomit-hooks proposals" in found:
            copies[f"{folder}/agents/openai.yaml"] = _HIDDEN_FROM_THE_MODEL
        return copies

    def check_approvals(self, plan: Plan, start: str) -> Iterator[Diagnosis]:
        path = Path(codex_home(), "config.toml")
        config = parse_toml(text.decode(files.read_bytes(path) or b""), str(path))
        yield self.trust(is_trusted=_is_trusted(plan, config))
        if table_at(config, "features").get("hooks") is False:
            fix = f"remove `hooks = false` from [features] in {path}"
            yield Diagnosis("approval", Level.WARNING, "all hooks are switched off", fix)
        draft = plan.draft(CODEX_HOOKS)
        found = _HOOKS.registered(JsonDraft(draft)) if draft else []
        if waiting := [one.runs.hook for one in found if not _is_approved(plan, config, one)]:
            names = ", ".join(dict.fromkeys(waiting))
            detail = f"Codex skips these hooks, which are new, changed or switched off: {names}"
            yield Diagnosis("approval", Level.WARNING, detail, self.start_and("approve in /hooks"))
        elif found:
            yield Diagnosis("approval", Level.OK, "each hook is approved")
        if plan.project.checkout is None and Path(start).resolve() != plan.root:
            detail = "started in a subfolder outside a git repository, Codex loads no hook or tool"
            yield Diagnosis("subfolders", Level.WARNING, detail, f"run `git init` in {plan.root}")


def _is_trusted(plan: Plan, config: dict[str, Any]) -> bool:
    """Go by the nearest of the project, its checkout and the main checkout that has a verdict."""
    checkout = plan.project.checkout
    folders = (plan.project.root, *((checkout.top, checkout.main) if checkout else ()))
    levels = (table_at(config, "projects", folder).get("trust_level") for folder in folders)
    return next(filter(None, levels), None) == "trusted"


def _is_approved(plan: Plan, config: dict[str, Any], hook: Registration) -> bool:
    """Look up an approval, which is a hash of the hook, kept under its file and position."""
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
    handler = {"async": False, "timeout": _DEFAULT_TIMEOUT} | hook.handler
    identity = {"event_name": event, "hooks": [handler]}
    identity |= {"matcher": hook.matcher} if hook.matcher else {}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = f"sha256:{hashlib.sha256(canonical.encode('utf-8', 'replace')).hexdigest()}"
    _, _, group, _, position = hook.place
    roots = (plan.project.root, plan.project.shared_root)
    keys = (f"{Path(root, CODEX_HOOKS.name)}:{event}:{group}:{position}" for root in roots)
    states = (table_at(config, "hooks", "state", key) for key in keys)
    return any(one.get("trusted_hash") == digest and one.get("enabled", True) for one in states)
