"""An added agent's MCP entry, which follows the project's. The user's own are never edited."""

import json
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.added.api import SettingsPart, lacking
from knomit_hooks.install.added.launch import RelayCommand, relay_command
from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.install.draft import Draft
from knomit_hooks.install.layout import MCP
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.splice import JsonDraft, editing_json
from knomit_hooks.project.entries import SERVERS, McpEntry, find_entries
from knomit_hooks.project.settings import Settings

Definition = dict[str, Any]


class Servers(Protocol):
    """The MCP servers of one draft, by key, whatever its format."""

    def members(self) -> dict[str, Any]: ...
    def add(self, key: str, value: Definition) -> None: ...
    def replace(self, old_key: str, key: str, value: Definition) -> None: ...
    def remove(self, key: str) -> None: ...
    def text_of(self, key: str) -> str: ...
    def has_comment(self, key: str) -> bool: ...


class JsonServers:
    """The `Servers` of a JSON file."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def members(self) -> dict[str, Any]:
        document = JsonDraft(self._draft)
        return dict(document.get((SERVERS,))) if document.require((SERVERS,), dict) else {}

    def add(self, key: str, value: Definition) -> None:
        with editing_json(self._draft) as document:
            document.add((SERVERS,), value, key)

    def replace(self, old_key: str, key: str, value: Definition) -> None:
        with editing_json(self._draft) as document:
            document.require_single((SERVERS, old_key))
            document.set((SERVERS, old_key), value)
            document.rename((SERVERS, old_key), key)

    def remove(self, key: str) -> None:
        with editing_json(self._draft) as document:
            document.require_single((SERVERS, key))
            document.prune((SERVERS, key))

    def text_of(self, key: str) -> str:
        return f"{json.dumps(key)}: {{{JsonDraft(self._draft).inside((SERVERS, key))}}}"

    def has_comment(self, key: str) -> bool:
        return JsonDraft(self._draft).has_comment((SERVERS, key))


class EntryPart(SettingsPart):
    """The entry of `agent`. `define` words the project's entry as that agent needs it."""

    def __init__(
        self,
        agent: str,
        servers_in: Callable[[Draft], Servers],
        define: Callable[[RelayCommand], Definition],
    ) -> None:
        self._agent = agent
        self._servers_in = servers_in
        self._define = define

    def claim_key(self, plan: Plan, draft: Draft) -> None:
        """Record which keys are ours: those that we have put in the file, or now offer to it."""
        key, present = relay_command(plan, draft.name).key, self._servers_in(draft).members()
        kept = list(self._ours(plan, draft))
        is_needed = key not in present and (kept or not self._equivalents(plan, draft))
        plan.record.agents[self._agent].entries = kept + [key] * bool(is_needed)

    def put_in(self, plan: Plan, draft: Draft) -> None:
        relay, servers = relay_command(plan, draft.name), self._servers_in(draft)
        wanted, ours = self._define(relay), self._ours(plan, draft)
        if not ours and self._equivalents(plan, draft):
            return
        if relay.key in servers.members() and relay.key not in ours:
            raise KnomitError(
                "unmergeable",
                f'{draft.name}: the entry "{relay.key}" is yours, and differs from the one in '
                f"{MCP.name}; make it the same, or delete it",
            )
        if not ours:
            servers.add(relay.key, wanted)
            return
        key = relay.key if relay.key in ours else next(iter(ours))
        if (key, ours[key]) != (relay.key, renewed := _renewed(ours[key], wanted)):
            draft.displaced += [servers.text_of(key)] * servers.has_comment(key)
            servers.replace(key, relay.key, renewed)
            draft.say(f"its entry now follows the one in {MCP.name}")
        for other in ours.keys() - {key}:
            self._remove(plan, draft, other)

    def take_out(self, plan: Plan, draft: Draft) -> None:
        for key in self._ours(plan, draft):
            self._remove(plan, draft, key)

    def check(self, plan: Plan, draft: Draft) -> Iterator[Diagnosis]:
        wanted, ours = self._define(relay_command(plan, draft.name)), self._ours(plan, draft)
        current = [key for key, found in ours.items() if found == _renewed(found, wanted)]
        current += [key for key in self._equivalents(plan, draft) if key not in ours]
        for key in ours.keys() - current:
            yield lacking("entry", f'"{key}" in {draft.name} differs from the entry in {MCP.name}')
        if not (ours or current):
            yield lacking("entry", f"{draft.name} has no entry for this project's store")
        members = self._servers_in(draft).members()
        for key in current[:1]:
            if members[key].get("enabled") is False:
                detail, fix = f'"{key}" is disabled', f"remove `enabled` from it in {draft.name}"
                yield Diagnosis("entry", Level.WARNING, detail, fix)
            else:
                yield Diagnosis("entry", Level.OK, f'"{key}" in {draft.name} follows {MCP.name}')
        for entry in _knomit_entries(members, draft.name):
            if entry.key not in (*ours, *current[:1]):
                detail = f'"{entry.key}" in {draft.name} gives a second set of tools'
                yield Diagnosis("entry", Level.WARNING, detail, "delete it")

    def _ours(self, plan: Plan, draft: Draft) -> dict[str, Definition]:
        keys, members = plan.record.agents[self._agent].entries, self._servers_in(draft).members()
        return {key: members[key] for key in keys if isinstance(members.get(key), dict)}

    def _equivalents(self, plan: Plan, draft: Draft) -> list[str]:
        """List the keys of the entries that reach the project's store."""
        relay = relay_command(plan, draft.name)
        stores = list(map(_store_of, _knomit_entries({relay.key: relay.as_entry()}, MCP.name)))
        members, wanted = self._servers_in(draft).members(), self._define(relay)
        found = _knomit_entries(members, draft.name)
        return [one.key for one in found if _store_of(one) in stores or members[one.key] == wanted]

    def _remove(self, plan: Plan, draft: Draft, key: str) -> None:
        """Remove an entry of ours, and save it if the user has added to it."""
        servers = self._servers_in(draft)
        found = servers.members()[key]
        bare = self._define(RelayCommand(key, [""], _project_env(plan, draft)))
        is_extended = found.keys() - bare.keys() or found.get("env", {}) != bare.get("env", {})
        if is_extended or servers.has_comment(key):
            draft.displaced.append(servers.text_of(key))
        servers.remove(key)


def _project_env(plan: Plan, draft: Draft) -> dict[str, str]:
    try:
        relay = relay_command(plan, draft.name)
    except KnomitError:
        return {}
    return relay.env


def _renewed(found: Definition, wanted: Definition) -> Definition:
    """Return our entry brought up to date, with any field or variable that the user has added."""
    renewed = found | wanted
    env = found["env"] if isinstance(found.get("env"), dict) else {}
    # Ours choose the store, so only the project's entry may set them.
    theirs = {name: value for name, value in env.items() if not name.startswith("KNOMIT_")}
    renewed["env"] = theirs | wanted.get("env", {})
    if isinstance(passed := found.get("env_vars"), list):
        missing = [name for name in wanted.get("env_vars", ()) if name not in passed]
        renewed["env_vars"] = passed + missing
    return {key: value for key, value in renewed.items() if value or key != "env"}


def _knomit_entries(members: dict[str, Any], source: str) -> list[McpEntry]:
    return [one for one in find_entries({SERVERS: members}, source, Settings({})) if one.scope]


def _store_of(entry: McpEntry) -> object:
    return entry.scope, entry.url, {k: v for k, v in entry.env.items() if k.startswith("KNOMIT_")}
