"""The real Claude Code, from the claude-agent-sdk wheel, in a sandbox with a scripted model.

claude.run("Add tax", use("Write", file_path=path, content=""), "Added.")
assert "a fact" in claude.model.prompts[-1].news

with claude.session() as session:
    session.say("Choose", ask("Which type?", "Decimal", "Float"), answers={"Which type?": "Float"})
    session.compact()
"""

import importlib.util
from pathlib import Path

from tests.support.lines import JsonLinesProcess
from tests.support.loopback import HANG

# Never the `claude` on PATH, which is the developer's own and is logged in.
EXECUTABLE = Path(importlib.util.find_spec("claude_agent_sdk").origin).parent / "_bundled/claude"

_STREAMING = (
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--include-hook-events",
    "--permission-prompt-tool=stdio",
)


class Claude:
    def __init__(self, box, model):
        self.box = box
        self.model = model
        self.offline = {
            "ANTHROPIC_API_KEY": "not-a-key",
            "ANTHROPIC_BASE_URL": model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def session(self, *flags, cwd=None, env=None, mode="default"):
        """Start a conversation, to be entered with `with`. In `env`, None removes a variable."""
        variables = self.box.environment(self.offline | (env or {}))
        command = (EXECUTABLE, *_STREAMING, f"--permission-mode={mode}", *flags)
        return Session(self.model, command, cwd or self.box.project, variables)

    def run(self, prompt, *steps, answers=None, flags=(), **options):
        """Hold a conversation of one turn, and return its ended Session."""
        with self.session(*flags, **options) as session:
            session.say(prompt, *steps, answers=answers)
        return session

    def transcripts(self):
        """Return the transcript of each conversation, oldest first."""
        found = Path(self.box.env["CLAUDE_CONFIG_DIR"]).glob("projects/*/*.jsonl")
        return sorted(found, key=lambda path: path.stat().st_mtime)


class Session(JsonLinesProcess):
    """Plays the user, who allows every tool. `prompts` are this conversation's to the model."""

    def __init__(self, model, command, cwd, env):
        super().__init__(command, cwd, env)
        self._model = model
        self._first_prompt = len(model.prompts)
        self.prompts = []

    @property
    def init(self):
        """What the client loaded: `session_id`, `tools`, `mcp_servers`, `skills` and more."""
        return self.events("init")[0]

    def events(self, subtype):
        """Return the client's reports of one kind, such as `hook_response`."""
        return [message for message in self.received if message.get("subtype") == subtype]

    def say(self, text, *steps, answers=None):
        """Type `text`, have the model play `steps`, and return the turn's last words.

        `answers` maps each question that the model asks to the user's answer.
        """
        self._begin_turn(text, steps)
        result = self._finish_turn(answers or {})
        assert not result["is_error"], result
        assert not self._model.steps, f"the turn ended before {list(self._model.steps)}"
        return result["result"]

    def compact(self):
        self.say("/compact")

    def interrupt(self, text, *steps):
        """Type `text`, and press Escape once the model has played `steps` and is thinking."""
        self._begin_turn(text, (*steps, self._interrupt_now))
        self._finish_turn({})

    def _interrupt_now(self, prompt):
        request = {"subtype": "interrupt"}
        self.send({"type": "control_request", "request_id": "escape", "request": request})
        return HANG

    def _begin_turn(self, text, steps):
        self._model.steps.extend(steps)
        self.send({"type": "user", "message": {"role": "user", "content": text}})

    def _finish_turn(self, answers):
        while (message := self.receive())["type"] != "result":
            if message["type"] == "control_request":
                self._allow(message, answers)
        self.prompts = self._model.prompts[self._first_prompt :]
        return message

    def _allow(self, message, answers):
        request = message["request"]
        chosen = {"answers": answers} if request["tool_name"] == "AskUserQuestion" else {}
        decision = {"behavior": "allow", "updatedInput": request["input"] | chosen}
        response = {"subtype": "success", "request_id": message["request_id"], "response": decision}
        self.send({"type": "control_response", "response": response})
