"""Hook payloads recorded from the real Codex, Gemini and Copilot clients, replayed in a sandbox."""

import json

from tests.support.sandbox import FIXTURES

RECORDED_IN = "/home/dev/ferry"


def recorded(agent, name, folder=RECORDED_IN):
    """Return a payload as it would have been for a project in `folder`."""
    written = (FIXTURES / "agents" / agent / f"{name}.json").read_text()
    return json.loads(written.replace(RECORDED_IN, str(folder)))


def patch(*rows):
    return "\n".join(["*** Begin Patch", *rows, "*** End Patch", ""])


class Replay:
    """Runs hooks as `agent` does, in one conversation. Copilot gives no `--agent`."""

    def __init__(self, box, agent):
        self.box = box
        self.agent = agent

    def __call__(self, hook, name, env=None, **changes):
        """Send a recorded payload. The result's `text` is what the model would be told."""
        payload = recorded(self.agent, name, self.box.project) | changes
        payload["sessionId" if "sessionId" in payload else "session_id"] = "s1"
        flag = None if self.agent == "copilot" else self.agent
        done = self.box.hook(hook, json.dumps(payload).encode(), env, agent=flag)
        done.reply = json.loads(done.stdout or "{}")
        done.text = done.reply.get("hookSpecificOutput", done.reply).get("additionalContext", "")
        return done
