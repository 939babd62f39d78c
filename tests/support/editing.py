"""A project on the local store, whose hooks are called in this process as Claude Code would."""

import difflib
import itertools
import json
import re
import time

from knomit_hooks.agents.api import Workspace, agent_named
from knomit_hooks.facts.fact import Fact
from knomit_hooks.hooks.runner import dispatch
from knomit_hooks.project.root import find_project
from knomit_hooks.stores.api import Change
from knomit_hooks.stores.open import open_store

# File times move in ticks of a few milliseconds, and no real hook starts that quickly.
TICK = 0.015


def hunks(before, after):
    """Describe a change as the client does."""
    old, new = before.splitlines(), after.splitlines()
    found = []
    for row in list(difflib.unified_diff(old, new, lineterm=""))[2:]:
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", row):
            found.append({"oldStart": int(header[1]), "newStart": int(header[2]), "lines": []})
        else:
            found[-1]["lines"].append(row)
    return found


def pinned(box, file, lines=None):
    """Return the ref to a committed file, or to its `lines`, such as "2-3"."""
    root = box.git("rev-list", "--max-parents=0", "HEAD")
    commit, blob = box.git("rev-parse", "HEAD", f"HEAD:{file}").split()
    fragment = "#" + "-".join(f"L{n}" for n in lines.split("-")) if lines else ""
    return f"src://{root[:12]}/{file}@{commit}:{blob}{fragment}"


class Told:
    """A nudge, read back: the titles to `check`, those to `keep` to, and any `reason`."""

    def __init__(self, outcome):
        self.reason = outcome.cause and outcome.cause.reason
        reply = json.loads(outcome.output)["hookSpecificOutput"] if outcome.output else {}
        self.event, self.text = reply.get("hookEventName"), reply.get("additionalContext", "")
        first, _, second = self.text.partition("keep to these facts")
        self.check, self.keep = (
            re.findall(r"^- .*?: (.*) \([^()]*\)$", part, re.MULTILINE) for part in (first, second)
        )
        self.titles = self.check + self.keep


class Workshop:
    def __init__(self, box):
        self.box = box
        self._numbers = itertools.count()

    def workspace(self):
        return Workspace(agent_named(), find_project(str(self.box.project)))

    def dispatch(self, hook, **payload):
        whole = {"session_id": "s1", "cwd": str(self.box.project)} | payload
        return dispatch(hook, json.loads(json.dumps(whole, default=str)), self.workspace())

    def learn(self, title, topic="gotchas", body="", **fields):
        path = f"kb/{topic}/area/fact-{next(self._numbers)}.md"
        with open_store(self.workspace().binding(), 10) as store:
            store.write([Change(None, Fact(path, title, body, **fields))])
        return path

    def start(self, **payload):
        time.sleep(TICK)
        outcome = self.dispatch("session-start", **{"source": "startup"} | payload)
        time.sleep(TICK)
        return outcome

    def post_edit(self, **payload):
        time.sleep(TICK)
        return Told(self.dispatch("post-edit", **payload))

    def edit(self, file, old, new, **payload):
        """Make an Edit, and return what post-edit says of it."""
        before = self.box.read(file)
        assert old in before
        path = self.box.write(file, before.replace(old, new, 1))
        # The client reads every file with LF.
        original = before.replace("\r\n", "\n")
        return self.post_edit(
            tool_name="Edit",
            tool_input={"file_path": path, "old_string": old, "new_string": new},
            tool_response={
                "originalFile": original,
                "structuredPatch": hunks(before, self.box.read(file)),
            },
            **payload,
        )

    def shell(self, command, listed=(), **payload):
        """Run a command. `listed` are the files for the client's bashEditDiff, if it gives one."""
        before = {file: self._text(file) for file in listed}
        self.box.run("sh", "-c", command, cwd=payload.get("cwd"))
        files = [
            {"filePath": self.box.project / file, "hunks": hunks(before[file], self._text(file))}
            for file in listed
        ]
        diff = {"changedFiles": [file["filePath"] for file in files], "files": files[:5]}
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        response = {"tool_response": {"bashEditDiff": diff} if listed else {}}
        return self.post_edit(**call | response | payload)

    def _text(self, file):
        return self.box.read(file) if (self.box.project / file).exists() else ""
