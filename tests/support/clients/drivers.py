"""Each client run headless, offline, by a user who trusts the project.

with Codex(box) as codex:
    heard = codex.run("Raise the fare", codex.read("fare.py"), codex.edit("fare.py", "120", "125"))
assert "a fact" in heard[-1]
"""

import json
import os
import shutil

from tests.support.clients.models import ChatModel, GeminiModel, ResponsesModel, ToolCall
from tests.support.clients.packages import FOLDER, PROGRAMS
from tests.support.lines import JsonLinesProcess
from tests.support.sandbox import BIN


class Client:
    """A subclass says how its client is configured and started, and what its tools are called."""

    def __init__(self, box):
        self.box = box
        self.model = self.model_type()
        # A folder of its own, since the one that holds node may hold anything.
        (node := box.root / "node").mkdir()
        (node / "node").symlink_to(shutil.which("node"))
        self.env = {"PATH": os.pathsep.join([box.env["PATH"], str(node)])}

    def __enter__(self):
        self.model.start()
        self.configure()
        return self

    def __exit__(self, *exception):
        self.model.__exit__(*exception)

    def approve_hooks(self):
        """Do what the client asks of its user once the project has been set up."""

    def lose_the_package(self):
        """Take our programs off PATH, as for a teammate who has not installed them."""
        folders = self.env["PATH"].split(os.pathsep)
        self.env["PATH"] = os.pathsep.join(folder for folder in folders if folder != str(BIN))

    def run(self, prompt, *steps, resume=False, cwd=None):
        """Hold one turn in which the model plays `steps`, and return the text of each request."""
        self.model.heard.clear()
        self.model.steps.extend([*steps, "All done."])
        arguments = self.arguments(prompt, resume)
        self.done = self.box.run(PROGRAMS / self.name, *arguments, env=self.env, cwd=cwd)
        assert "All done." in self.done.stdout, self.done.stdout + self.done.stderr
        assert self.done.returncode == 0, self.done.stderr
        return list(self.model.heard)


class Codex(Client):
    name = "codex"
    model_type = ResponsesModel

    def configure(self):
        self.env["SCRIPTED_KEY"] = "not-a-key"
        off = ("apps", "plugins", "remote_plugin", "daemon_auto_start", "daemon_updates")
        settings = {
            "model_provider": "scripted",
            "model_providers.scripted.name": "scripted",
            "model_providers.scripted.base_url": f"{self.model.url}/v1",
            "model_providers.scripted.env_key": "SCRIPTED_KEY",
            "model_providers.scripted.wire_api": "responses",
            f'projects."{self.box.project}".trust_level': "trusted",
            "check_for_update_on_startup": False,
            "analytics.enabled": False,
            "feedback.enabled": False,
            "otel.metrics_exporter": "none",
            "web_search": "disabled",
            "features.api_key_model_discovery": False,
        }
        self._set(settings | {f"features.{feature}": False for feature in off})

    def approve_hooks(self):
        command, env = (PROGRAMS / "codex", "app-server"), self.box.environment(self.env)
        with JsonLinesProcess(command, self.box.project, env) as server:
            _ask(server, "initialize", clientInfo={"name": "tests", "version": "0"})
            (listed,) = _ask(server, "hooks/list", cwds=[str(self.box.project)])["data"]
        hashes = {hook["key"]: hook["currentHash"] for hook in listed["hooks"]}
        self._set({f'hooks.state."{key}".trusted_hash': hashes[key] for key in hashes})

    def compact(self):
        """Have the conversation compacted when its next turn begins."""
        self._set({"model_auto_compact_token_limit": 1})

    def arguments(self, prompt, resume):
        again = ("resume", "--last") if resume else ()
        return "exec", "--sandbox", "workspace-write", *again, prompt

    def shell(self, command, **options):
        return self._script("exec_command", {"cmd": command, "login": False} | options)

    def read(self, file):
        return self.shell(f"cat {file}")

    def edit(self, file, old, new):
        rows = [f"*** Update File: {file}", "@@", f"-{old}"]
        return self.patch(*rows, *(f"+{line}" for line in new.split("\n")))

    def patch(self, *rows):
        return self._script("apply_patch", "\n".join(["*** Begin Patch", *rows, "*** End Patch"]))

    def knomit(self, server, tool, **arguments):
        return self._script(f"mcp__{server.replace('-', '_')}__{tool}", arguments)

    def _script(self, tool, given):
        return ToolCall("exec", f"text(await tools.{tool}({json.dumps(given)}))")

    def _set(self, settings):
        config = self.box.home / ".codex" / "config.toml"
        config.parent.mkdir(exist_ok=True)
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
        config.write_text(lines + (config.read_text() if config.exists() else ""))


class Gemini(Client):
    name = "gemini"
    model_type = GeminiModel

    def configure(self):
        self.env |= {"GEMINI_API_KEY": "not-a-key", "GOOGLE_GEMINI_BASE_URL": self.model.url}
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            # With no model named, it would first ask one which to use.
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "telemetry": {"enabled": False},
        }
        folder = self.box.home / ".gemini"
        self.box.write(folder / "settings.json", settings)
        self.box.write(folder / "trustedFolders.json", {str(self.box.project): "TRUST_FOLDER"})

    def compact(self):
        """Hold a turn in which the conversation is compressed."""
        path = self.box.home / ".gemini" / "settings.json"
        usual = json.loads(path.read_bytes())
        self.box.write(path, usual | {"model": usual["model"] | {"compressionThreshold": 0.0001}})
        self.run("Sum up", resume=True)
        self.box.write(path, usual)

    def arguments(self, prompt, resume):
        again = ("--resume", "latest") if resume else ()
        return "--approval-mode", "yolo", *again, "--prompt", prompt

    def shell(self, command):
        return ToolCall("run_shell_command", {"command": command})

    def read(self, file):
        return ToolCall("read_file", {"file_path": file})

    def edit(self, file, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Change it."}
        return ToolCall("replace", {"file_path": file} | change)

    def knomit(self, server, tool, **arguments):
        return ToolCall(f"mcp_{server}_{tool}", arguments)


class Copilot(Client):
    name = "copilot"
    model_type = ChatModel

    def configure(self):
        self.env |= {
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_OFFLINE": "true",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "COPILOT_PROVIDER_API_KEY": "not-a-key",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            # It unpacks itself there, which is too slow to do for each test.
            "XDG_CACHE_HOME": FOLDER / "cache",
        }
        trust = {"trustedFolders": [str(self.box.project)]}
        self.box.write(self.box.home / ".copilot" / "config.json", trust)

    def arguments(self, prompt, resume):
        return "--allow-all-tools", *(["--continue"] if resume else []), "--prompt", prompt

    def shell(self, command):
        return ToolCall("bash", {"command": command, "description": "Run it"})

    def read(self, file):
        return ToolCall("view", {"path": str(self.box.project / file)})

    def edit(self, file, old, new):
        path = str(self.box.project / file)
        return ToolCall("edit", {"path": path, "old_str": old, "new_str": new})

    def knomit(self, server, tool, **arguments):
        return ToolCall(f"{server}-{tool}", arguments)


def _ask(server, method, **params):
    server.send({"id": method, "method": method, "params": params})
    while (message := server.receive()).get("id") != method:
        pass
    return message["result"]
