"""Play Claude Code's part in a throw-away project, for the demo and the smoke test.

It runs the hooks and the MCP relay as the project's own files register them, and sends what
Claude Code would send. It needs only the standard library and the installed commands.
"""

import difflib
import json
import os
import re
import shutil
import subprocess
import sysconfig
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

GIT_CONFIG = "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n"
POSIX_SHELL = ("sh", "-c")


class HookOutput(NamedTuple):
    """What one hook said, and to whom: "Claude", "you" or "the summariser"."""

    event: str
    listener: str
    text: str


class Project:
    """A folder in a throw-away `home`, where commands see none of the real user's settings."""

    def __init__(self, home: Path, name: str) -> None:
        self.home = home
        self.root = home / name
        self.root.mkdir(parents=True)
        (home / ".gitconfig").write_text(GIT_CONFIG)

    def run(self, *command: str, stdin: str = "", exit_code: int = 0) -> str:
        """Return what a command prints, or end the program if it does not exit as expected."""
        environment = self._environment()
        # Windows would search this process's PATH, not the one that the child is given.
        program = shutil.which(command[0], path=environment["PATH"]) or command[0]
        done = subprocess.run(
            [program, *command[1:]],
            cwd=self.root,
            env=environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        if done.returncode != exit_code:
            raise SystemExit(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def write(self, name: str, content: str) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode())

    def read(self, name: str) -> str:
        return (self.root / name).read_text(encoding="utf-8")

    def commit(self, message: str) -> None:
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--message", message)

    def clone(self, home: Path) -> "Project":
        """Return a teammate's copy, in a home of their own."""
        clone = Project(home, self.root.name)
        clone.run("git", "clone", "--quiet", str(self.root), ".")
        return clone

    def call_tool(self, tool: str, **arguments: object) -> Any:
        """Start the relay that .mcp.json names, and return its reply to one tool call."""
        (entry,) = json.loads(self.read(".mcp.json"))["mcpServers"].values()
        client = {"name": "player", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        messages = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
        ]
        lines = "".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n" for message in messages)
        replies = self.run(entry["command"], *entry["args"], stdin=lines).splitlines()
        match json.loads(replies[-1]):
            case {"id": 2, "result": result} if not result.get("isError"):
                return json.loads(result["content"][0]["text"])
        raise SystemExit(f"{tool} failed: {replies[-1]}")

    def _environment(self) -> dict[str, str]:
        personal = ("KNOMIT_", "CLAUDE_", "GIT_", "XDG_")
        kept = {name: value for name, value in os.environ.items() if not name.startswith(personal)}
        return kept | {
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
            "CLAUDE_PROJECT_DIR": str(self.root),
            **dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(self.home)),
        }


class Conversation:
    """Each method is one step of a conversation, and returns what the hooks said at it."""

    def __init__(self, project: Project, shell: Sequence[str] = POSIX_SHELL) -> None:
        self._project = project
        self._shell = shell
        self._id = str(uuid.uuid4())
        self._last_row: str | None = None
        folder = re.sub("[^A-Za-z0-9]", "-", str(project.root))
        self._transcript = project.home / ".claude" / "projects" / folder / f"{self._id}.jsonl"
        self._transcript.parent.mkdir(parents=True, exist_ok=True)

    def start(self) -> list[HookOutput]:
        return self._fire("SessionStart", "startup", source="startup")

    def turn(self, prompt: str, reply: str) -> list[HookOutput]:
        self._record("user", prompt)
        self._record("assistant", [{"type": "text", "text": reply}])
        return self._fire("Stop", "", stop_hook_active=False, last_assistant_message=reply)

    def ask(self, question: str, answer: str) -> list[HookOutput]:
        asked = {"questions": [{"question": question}], "answers": {question: answer}}
        return self._after_tool("AskUserQuestion", asked, asked)

    def edit(self, name: str, old: str, new: str) -> list[HookOutput]:
        before = self._project.read(name)
        after = before.replace(old, new)
        self._project.write(name, after)
        path = str(self._project.root / name)
        request = {"file_path": path, "old_string": old, "new_string": new}
        result = {"originalFile": before, "structuredPatch": [_hunk(before, after)]}
        return self._after_tool("Edit", request, result)

    def compact(self) -> list[HookOutput]:
        return self._fire("PreCompact", "manual", trigger="manual")

    def _record(self, role: str, content: object) -> None:
        parent, self._last_row = self._last_row, str(uuid.uuid4())
        row = {
            "parentUuid": parent,
            "type": role,
            "message": {"role": role, "content": content},
            "uuid": self._last_row,
            "timestamp": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}.000Z",
            "cwd": str(self._project.root),
        }
        with self._transcript.open("a", encoding="utf-8", newline="") as transcript:
            transcript.write(json.dumps(row, separators=(",", ":")) + "\n")

    def _after_tool(self, tool: str, request: object, result: object) -> list[HookOutput]:
        fields = {"tool_name": tool, "tool_input": request, "tool_response": result}
        return self._fire("PostToolUse", tool, **fields)

    def _fire(self, event: str, subject: str, **fields: object) -> list[HookOutput]:
        payload = {
            "session_id": self._id,
            "transcript_path": str(self._transcript),
            "cwd": str(self._project.root),
            "hook_event_name": event,
        }
        outputs = (
            self._project.run(*self._shell, command, stdin=json.dumps(payload | fields))
            for command in self._commands(event, subject)
        )
        return [said for output in outputs if output.strip() for said in _parse(event, output)]

    def _commands(self, event: str, subject: str) -> Iterator[str]:
        """Yield the commands registered for `event` whose matcher takes `subject`."""
        for group in json.loads(self._project.read(".claude/settings.json"))["hooks"][event]:
            if re.fullmatch(group.get("matcher") or ".*", subject):
                yield from (hook["command"] for hook in group["hooks"])


def _hunk(before: str, after: str) -> dict[str, object]:
    """Describe a change as one hunk that spans the whole file."""
    old, new = before.splitlines(), after.splitlines()
    lines = list(difflib.unified_diff(old, new, n=len(old), lineterm=""))[3:]
    extent = {"oldStart": 1, "oldLines": len(old), "newStart": 1, "newLines": len(new)}
    return extent | {"lines": lines}


def _parse(event: str, output: str) -> Iterator[HookOutput]:
    if not output.startswith("{"):
        yield HookOutput(event, "the summariser" if event == "PreCompact" else "Claude", output)
        return
    reply = json.loads(output)
    if context := reply.get("hookSpecificOutput", {}).get("additionalContext"):
        yield HookOutput(event, "Claude", context)
    if message := reply.get("systemMessage"):
        yield HookOutput(event, "you", message)
