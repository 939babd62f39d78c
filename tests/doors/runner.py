"""Plays GitHub's runner: takes the steps from action.yml, and runs each script as it would."""

import json
import re
import sys
from types import SimpleNamespace

from ruamel.yaml import YAML

from tests.support.sandbox import REPOSITORY

ACTION = YAML(typ="safe").load(REPOSITORY / "action.yml")
TOKEN = "the-jobs-token"
_BASH = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")


class Job:
    """A job of the user `box`, with the Action's files in `action_path`."""

    def __init__(self, box, action_path):
        self._box = box
        self._temp = box.root / "runner temp"
        self._temp.mkdir()
        self.workspace = box.root / "workspace"
        self.env = {
            "GITHUB_ACTION_PATH": action_path,
            "GITHUB_SERVER_URL": box.env["KNOMIT_SERVER"],
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": self._temp,
        }
        for name in ("EVENT_PATH", "OUTPUT", "STEP_SUMMARY", "ENV", "PATH"):
            self.env[f"GITHUB_{name}"] = self._temp / name
        # This stands for actions/setup-python, the one step that is no script.
        self.context = {"github.token": TOKEN, "steps.python.outputs.python-path": sys.executable}

    def check_out(self, commit):
        """Do what actions/checkout does by default: fetch one commit of the user's project."""
        self._box.git("init", "-q", self.workspace)
        self.git("remote", "add", "origin", self._box.project.as_uri())
        self.git("fetch", "-q", "--no-tags", "--depth=1", "origin", commit)
        self.git("checkout", "-q", "--detach", "FETCH_HEAD")

    def git(self, *arguments):
        return self._box.git(*arguments, cwd=self.workspace)

    def run(self, steps, event_name="push", event=None, **inputs):
        """Run `steps` until one fails, and return the `code`, the `log` and the `summary`."""
        for name, declared in ACTION["inputs"].items():
            self.context[f"inputs.{name}"] = inputs.get(name, self._expand(declared["default"]))
        self.env["GITHUB_EVENT_NAME"] = event_name
        self.env["GITHUB_EVENT_PATH"].write_text(json.dumps(event or {}))
        self.env["GITHUB_STEP_SUMMARY"].write_text("")
        log = ""
        for step in steps:
            done = self._run_step(step)
            log += done.stdout + done.stderr
            if done.returncode:
                break
        summary = self.env["GITHUB_STEP_SUMMARY"].read_text()
        return SimpleNamespace(code=done.returncode, log=log, summary=summary)

    def _run_step(self, step):
        assert step.keys() <= {"id", "name", "shell", "working-directory", "env", "run"}
        assert step["shell"] == "bash"
        self.env["GITHUB_OUTPUT"].write_text("")
        env = self.env | {name: self._expand(value) for name, value in step["env"].items()}
        folder = self.workspace / self._expand(step.get("working-directory", "."))
        done = self._box.run(*_BASH, step["run"], cwd=folder, env=env, timeout=600)
        for line in self.env["GITHUB_OUTPUT"].read_text().splitlines():
            name, _, value = line.partition("=")
            self.context[f"steps.{step['id']}.outputs.{name}"] = value
        return done

    def _expand(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: self.context[found[1]], text)
