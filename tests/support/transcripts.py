"""Transcripts written a row at a time, in the shapes that Claude Code writes them."""

import json
import re
import uuid
from pathlib import Path

from knomit_hooks.agents.claude import rows
from knomit_hooks.lessons.signals.detectors import Detectors
from knomit_hooks.project.settings import Settings
from tests.support.sandbox import FIXTURES

RECORDINGS = FIXTURES / "transcripts"
REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it "
    "was a file edit, the new_string was NOT written to the file). "
)


class Conversation:
    """Each method adds rows and returns the conversation, so that calls can be chained."""

    def __init__(self, box, session="s1", cwd=None, at="2026-03-01T09:00:00.000Z"):
        self.box = box
        self.session = session
        self.cwd = Path(cwd or box.project)
        self.at = at
        self.rows = []
        folder = re.sub("[^A-Za-z0-9]", "-", str(self.cwd))
        self.path = box.home / ".claude" / "projects" / folder / f"{session}.jsonl"

    def row(self, kind, **fields):
        identity = uuid.uuid5(uuid.NAMESPACE_OID, f"{self.session} {len(self.rows)}")
        opening = {"parentUuid": self.rows[-1].get("uuid") if self.rows else None}
        closing = {"uuid": str(identity), "timestamp": self.at, "cwd": str(self.cwd)}
        self.rows.append(opening | {"isSidechain": False, "type": kind} | closing | fields)
        return self

    def user(self, content, **fields):
        return self.row("user", message={"role": "user", "content": content}, **fields)

    def blocks(self, *blocks, **fields):
        message = {"type": "message", "role": "assistant", "content": list(blocks)}
        return self.row("assistant", message=message, **fields)

    def agent(self, text, **fields):
        return self.blocks({"type": "text", "text": text}, **fields)

    def begin(self):
        return self.user("Add a total to the cart").agent("I added the total.")

    def correct(self, text):
        return self.user(text).agent("Understood.")

    def call(self, tool, **given):
        self.call_id = f"toolu_{self.session}_{len(self.rows)}"
        return self.blocks({"type": "tool_use", "id": self.call_id, "name": tool, "input": given})

    def result(self, content="ok", is_error=False, **fields):
        block = {"tool_use_id": self.call_id, "type": "tool_result", "content": content}
        return self.user([block | {"is_error": is_error}], **fields)

    def read(self, name, offset=None, limit=None, lines=100, content="..."):
        asked = {"offset": offset, "limit": limit} if offset else {}
        file = {"content": content, "numLines": limit or lines, "startLine": offset or 1}
        self.call("Read", file_path=str(self.cwd / name), **asked)
        return self.result(content, toolUseResult={"type": "text", "file": file})

    def edit(self, name, new_string="b"):
        path = str(self.cwd / name)
        return self.call("Edit", file_path=path, old_string="a", new_string=new_string).result()

    def bash(self, command, output="ok"):
        return self.call("Bash", command=command).result(output)

    def powershell(self, command):
        return self.call("PowerShell", command=command).result()

    def grep(self, pattern):
        return self.call("Grep", pattern=pattern).result()

    def repeat(self, times, method, *arguments):
        for _ in range(times):
            getattr(self, method)(*arguments)
        return self

    def refuse(self, feedback):
        return self.result(f"{REFUSAL}To tell you how to proceed, the user said:\n{feedback}", True)

    def interrupt(self):
        return self.user([{"type": "text", "text": "[Request interrupted by user]"}])

    def enqueue(self, text):
        self.rows.append({"type": "queue-operation", "operation": "enqueue", "content": text})
        return self

    def deliver(self, text, **fields):
        attachment = {"type": "queued_command", "prompt": text, "commandMode": "prompt"}
        return self.row("attachment", attachment=attachment | fields)

    def take_back(self, text):
        self.rows.append({"type": "queue-operation", "operation": "popAll", "content": text})
        return self

    def scheduled(self, text):
        self.enqueue(text)
        return self.user(text, isMeta=True, promptSource="system", scheduledTaskId="c08db647")

    def rewind(self, earlier, text):
        """Go back to before the prompt `earlier`, and send `text` in its place."""
        row = next(row for row in self.rows if row.get("message", {}).get("content") == earlier)
        return self.user(text, parentUuid=row["parentUuid"])

    def compact(self):
        self.row("system", subtype="compact_boundary")
        return self.user("No, this is a summary. The root cause was X.", isCompactSummary=True)

    def fork(self, session):
        fork = Conversation(self.box, session, self.cwd, self.at)
        fork.rows = [row for row in self.rows if "uuid" in row]
        return fork

    def content(self):
        lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in self.rows)
        return "".join(f"{line}\n" for line in lines).encode()

    def save(self, content=None):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(self.content() if content is None else content)
        return self.path

    def payload(self, event="Stop"):
        return {
            "session_id": self.session,
            "transcript_path": str(self.path),
            "cwd": str(self.cwd),
            "hook_event_name": event,
        }

    def stop(self, event="Stop", content=None, **options):
        """Save the transcript, and run the hook that ends a turn."""
        self.save(content)
        return self.box.hook("propose-knowledge-update", self.payload(event), **options)

    def scan(self, content=None, **options):
        return scan(self.box, self.save(content), **options)

    def events(self):
        return [event for row in self.rows for event in rows.events_in(row)]

    def findings(self):
        """Run the detectors in this process, for tables with too many rows to start one each."""
        detectors = Detectors(self.session, Settings({}), str(self.cwd))
        for event in self.events():
            detectors.observe(event)
        return detectors.finish()


def scan(box, path, **options):
    done = box.cli("scan", path, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def texts(found):
    return [each["text"] for each in found]


def proposal_files(box):
    return sorted((box.project / ".octopus" / "proposals").glob("*.md"))


def queue(box, **options):
    done = box.cli("proposals", "list", "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def proposals(box, *arguments):
    done = box.cli("proposals", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def corrected(box, session, *messages):
    """Hold a conversation in which the person says each of `messages`, and end its turn."""
    talk = Conversation(box, session).begin()
    for message in messages:
        talk.correct(message)
    talk.stop()
    return talk


def labelled(name):
    """Return the fields of each example in a file of `fixtures/detection`."""
    lines = (FIXTURES / "detection" / name).read_text("utf-8").splitlines()
    return [[field.strip() for field in line.split("|")] for line in lines if line[0] != "#"]


def lessons():
    """Return the wordings of each lesson."""
    paragraphs = (FIXTURES / "detection" / "lessons.txt").read_text("utf-8").split("\n\n")
    return [paragraph.splitlines() for paragraph in paragraphs[1:]]
