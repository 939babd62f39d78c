"""A throw-away user: their own HOME, state directory and environment, and a project."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
FIXTURES = REPOSITORY / "tests" / "fixtures"
BIN = Path(sysconfig.get_path("scripts"))

GIT_CONFIG = """\
[user]
name = dev
email = dev@example.com
[init]
defaultBranch = main
[protocol]
allow = never
[protocol "file"]
allow = always
"""


class Sandbox:
    """`address` is the server that every run is pointed at, so that none tries the default."""

    def __init__(self, root, address, name="shop"):
        self.root = Path(root).resolve()
        self.home = self.root / "home"
        self.project = self.home / name
        self.state = self.home / "state" / "knomit-claude"
        for folder in (self.project, self.root / "tmp"):
            folder.mkdir(parents=True)
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        git_folder = str(Path(shutil.which("git")).parent)
        self.env = {
            "PATH": os.pathsep.join(dict.fromkeys([str(BIN), git_folder, "/usr/bin", "/bin"])),
            "HOME": str(self.home),
            "XDG_STATE_HOME": str(self.state.parent),
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "TMPDIR": str(self.root / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "KNOMIT_SERVER": address,
            "HF_HUB_OFFLINE": "1",
        }
        self.git("init", "-q")

    def environment(self, changes=None):
        """Return the variables for a process. In `changes`, None removes one."""
        return {k: str(v) for k, v in (self.env | (changes or {})).items() if v is not None}

    def run(self, *command, cwd=None, env=None, stdin=b"", timeout=120):
        """Run a real process. `env` holds changes to its environment."""
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.project,
            env=self.environment(env),
            input=stdin,
            capture_output=True,
            timeout=timeout,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def cli(self, *arguments, **options):
        done = self.run("knomit-hooks", *arguments, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert "bug in knomit-claude" not in done.stderr, done.stderr
        return done

    def hook(self, event, payload, env=None, agent=None, **options):
        """Run a hook. The result's `reason` is why it skipped, or None."""
        if isinstance(payload, dict):
            whole = {"session_id": "s1", "cwd": str(self.project)} | payload
            payload = json.dumps(whole, ensure_ascii=False, default=str).encode()
        debug = {"KNOMIT_DEBUG": "1"} | (env or {})
        flags = ("--agent", agent) if agent else ()
        done = self.cli("hook", event, *flags, stdin=payload, env=debug, **options)
        assert done.returncode == 0, done.stderr
        done.reason = done.stderr.split(": ")[1] if done.stderr else None
        return done

    def git(self, *arguments, cwd=None):
        done = self.run("git", *arguments, cwd=cwd)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Work", cwd=None):
        self.git("add", "-A", cwd=cwd)
        self.git("commit", "-q", "--allow-empty", "-m", message, cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)

    def write(self, name, content):
        """Write bytes, text, or anything else as JSON, relative to the project."""
        if not isinstance(content, (bytes, str)):
            content = json.dumps(content, indent=2) + "\n"
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.project / name).read_bytes().decode()

    def bind(self, *arguments):
        """Write a .mcp.json whose one entry has these arguments."""
        entry = {"command": "knomit-bridge", "args": list(arguments)}
        self.write(".mcp.json", {"mcpServers": {"knomit": entry}})


def snapshot(folder):
    """Map all that is below `folder`, bar .git, to its mode and content."""
    paths = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
    return {str(path.relative_to(folder)): (path.lstat().st_mode, _content(path)) for path in paths}


def _content(path):
    if path.is_symlink():
        return os.readlink(path)
    return path.read_bytes() if path.is_file() else None


def context_of(done):
    """Return what a PostToolUse hook told the model."""
    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == "PostToolUse"
    return output["additionalContext"]
