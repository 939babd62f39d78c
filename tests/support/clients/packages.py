"""The clients' npm packages, kept in the test environment. `make clients` runs this to get them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

VERSIONS = {
    "@openai/codex": "0.177.4",
    "@google/gemini-cli": "0.72.0",
    "@github/copilot": "1.0.102",
}
FOLDER = Path(sys.prefix) / "clients"
# Never the programs on PATH, which are the developer's own and are logged in.
PROGRAMS = FOLDER / "node_modules" / ".bin"


def why_absent():
    """Say why the clients cannot be run, or return ""."""
    if not shutil.which("node"):
        return "Node.js is not installed"
    lacking = [name for name, version in VERSIONS.items() if _installed(name) != version]
    return f"{', '.join(lacking)}: not installed; `make clients` needs npm" if lacking else ""


def install():
    """Install the pinned versions, if npm is here and they are not."""
    if why_absent() and (npm := shutil.which("npm")):
        FOLDER.mkdir(exist_ok=True)
        (FOLDER / "package.json").write_text(json.dumps({"dependencies": VERSIONS}))
        quietly = ("--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error")
        subprocess.run([npm, "install", "--ignore-scripts", *quietly], cwd=FOLDER, check=False)


def _installed(name):
    manifest = FOLDER / "node_modules" / name / "package.json"
    return json.loads(manifest.read_bytes())["version"] if manifest.exists() else None


if __name__ == "__main__":
    install()
    if reason := why_absent():
        print(f"What needs Codex, Gemini CLI or Copilot CLI will be skipped: {reason}")
