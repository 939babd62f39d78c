"""Transcripts written a row at a time, in the shapes that Codex and Gemini CLI write them."""

import hashlib
import json
import uuid
from pathlib import Path

from tests.support.transcripts import scan

AT = "2026-03-01T09:00:00.000Z"


class _Talk:
    """Each method adds rows and returns the conversation. `save` appends those that are new."""

    def __init__(self, box, session, cwd):
        self.box, self.session, self.cwd = box, session, Path(cwd or box.project)
        self.rows, self._ids = [], 0

    def new_id(self):
        self._ids += 1
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.agent_name} {self.session} {self._ids}"))

    def add(self, *rows):
        self.rows += rows
        return self

    def begin(self):
        return self.user("Add a total to the cart").agent("I added the total.")

    def correct(self, text):
        return self.user(text).agent("Done.")

    def save(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a") as file:
            file.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in self.rows)
        self.rows = []
        return self.path

    def scan(self):
        return scan(self.box, self.save())

    def hook_command(self):
        """Return the arguments and the stdin of the hook that follows a turn."""
        payload = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": self.event}
        stdin = json.dumps(payload | {"transcript_path": str(self.path)}).encode()
        return ("hook", "propose-knowledge-update", "--agent", self.agent_name), stdin

    def stop(self):
        """Save, and run the hook. Return why it skipped, or None."""
        self.save()
        arguments, stdin = self.hook_command()
        done = self.box.cli(*arguments, stdin=stdin, env={"KNOMIT_DEBUG": "1"})
        assert done.returncode == 0, done.stderr
        return done.stderr.split(": ")[1] if done.stderr else None


class CodexTalk(_Talk):
    agent_name, event = "codex", "Stop"

    def __init__(self, box, session="c1", cwd=None, **header):
        super().__init__(box, session, cwd)
        name = f"rollout-2026-03-01T09-00-00-{session}.jsonl"
        self.path = box.home / ".codex" / "sessions" / "2026" / "03" / "01" / name
        usual = {"id": session, "cwd": str(self.cwd), "source": "cli", "history_mode": "paginated"}
        self.row("session_meta", **usual | header)

    def row(self, kind, **payload):
        return self.add({"timestamp": AT, "ordinal": self._ids, "type": kind, "payload": payload})

    def item(self, kind, **fields):
        item = {"type": kind, "id": self.new_id(), **fields}
        return self.row("event_msg", type="item_completed", item=item)

    def injected(self, text, role="user"):
        content = [{"type": "input_text", "text": text}]
        return self.row("response_item", type="message", role=role, content=content)

    def user(self, text):
        return self.injected(text).item("UserMessage", content=[{"type": "text", "text": text}])

    def agent(self, text):
        self.item("AgentMessage", content=[{"type": "Text", "text": text}])
        return self.injected(text, "assistant")

    def shell(self, line, output="ok", status="completed"):
        self.row("response_item", type="custom_tool_call", name="exec", input=line)
        ran = {"command": ["/bin/bash", "-lc", line], "cwd": self.cwd.as_uri(), "status": status}
        self.item("CommandExecution", **ran, aggregated_output=output)
        return self.row("response_item", type="custom_tool_call_output", output=output)

    def read(self, name, content="..."):
        return self.shell(f"cat {name}", content)

    def rewind(self):
        return self.row("event_msg", type="thread_rolled_back", num_turns=1)


class GeminiTalk(_Talk):
    agent_name, event = "gemini", "AfterAgent"

    def __init__(self, box, session="g1", cwd=None, folder=None):
        super().__init__(box, session, cwd)
        own = box.home / ".gemini" / "tmp" / (folder or self.cwd.name)
        own.mkdir(parents=True, exist_ok=True)
        (own / ".project_root").write_text(str(self.cwd))
        self.path = own / "chats" / f"session-2026-03-01T09-00-{session}.jsonl"
        project_hash = hashlib.sha256(str(self.cwd).encode()).hexdigest()
        self.add({"sessionId": session, "projectHash": project_hash, "kind": "main"})

    def message(self, kind, content, **fields):
        self.last = {"id": self.new_id(), "timestamp": AT, "type": kind, "content": content}
        return self.again(**fields).add({"$set": {"lastUpdated": AT}})

    def again(self, **fields):
        """Write the last message once more, with these fields."""
        self.last = self.last | fields
        return self.add(self.last)

    def user(self, text):
        self.message("user", [{"text": text}])
        self.prompt = self.last["id"]
        return self

    def injected(self, text):
        return self.message("user", [{"text": f"<hook_context>{text}</hook_context>"}])

    def agent(self, text):
        return self.message("gemini", text)

    def call(self, tool, output="ok", status="success", **given):
        call = {"id": self.new_id(), "name": tool, "args": given, "status": "scheduled"}
        result = [{"functionResponse": {"name": tool, "response": {"output": output}}}]
        self.message("gemini", "").again(toolCalls=[call])
        self.again(toolCalls=[call | {"status": status, "result": result}])
        calling = self.last
        self.message("user", result)
        self.last = calling
        return self

    def shell(self, line, output="ok"):
        return self.call("run_shell_command", output, command=line)

    def read(self, name, content="..."):
        return self.call("read_file", content, file_path=name)

    def rewind(self):
        return self.add({"$rewindTo": self.prompt})
