"""Install both commands for this user, then set a project up. This is `make setup`.

It runs before anything is installed, so it uses the standard library alone. The commands get a
virtual environment of their own, since a system's Python may refuse packages.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
BIN = Path.home() / ".local" / "bin"
COMMANDS = ("knomit-hooks", "knomit-bridge")
OLDEST_PYTHON = (3, 11)

CLOSING = """
With no server, these work now: the lessons that conversations propose, `knomit-hooks proposals`
and /octopus:review-proposals. Facts, and with them the /knomit-* skills, need a knomit server.
To get one, see github.com/knomit/knomit and knomit.io/docs, and create the repo with the `code`
preset. If your team runs one, run this again with SERVER=URL."""


def main() -> int:
    project = os.environ.get("PROJECT")
    if not project:
        print("Name the project: make setup PROJECT=DIR [REPO=NAME | LENS=NAME] [SERVER=URL]")
        return 2
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("This needs Python 3.11 or later; name one with PYTHON=python3.11.")
    programs = install(environment_folder())
    warnings = [warning for name in COMMANDS if (warning := expose(programs / name))]
    if code := set_up(programs, os.path.expanduser(project)):
        return code
    print(CLOSING, *(f"\nWarning: {warning}" for warning in dict.fromkeys(warnings)), sep="\n")
    return 0


def environment_folder() -> Path:
    chosen = Path(os.environ.get("XDG_DATA_HOME", ""))
    data = chosen if chosen.is_absolute() else Path.home() / ".local" / "share"
    return data / "knomit-claude" / "venv"


def install(environment: Path) -> Path:
    """Install this checkout, and return the folder that has its commands."""
    print(f"Installing knomit-claude in {environment}", flush=True)
    pip = [str(environment / "bin" / "python"), "-m", "pip", "--disable-pip-version-check"]
    # An upgrade of the system's Python leaves an environment that no longer starts.
    if not succeeds([*pip, "--version"]):
        run(
            [sys.executable, "-m", "venv", "--clear", str(environment)],
            "Python could not make a virtual environment. On Debian, install python3-venv.",
        )
    # Given a folder, pip installs it afresh even when the version has not changed.
    run(
        [*pip, "install", "--quiet", "--compile", str(CHECKOUT)],
        "pip could not install knomit-claude, for the reason above. Mend that and run this again.",
    )
    return environment / "bin"


def expose(program: Path) -> str:
    """Link a command into the user's bin folder. Return a warning if Claude Code will miss it."""
    link = BIN / program.name
    if link.resolve() != program.resolve():
        if link.exists():
            return (
                f"{link} is another install's and is left alone, so it runs instead of this one. "
                "To change that, remove it and run this again."
            )
        BIN.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(program)
    found = shutil.which(program.name)
    if found is None:
        line = f'export PATH={shlex.quote(str(BIN))}:"$PATH"'
        return (
            f"{BIN} is not on PATH, so Claude Code will not find the commands. Add this to your "
            f"shell's profile, and open a new terminal:\n  {line}"
        )
    if Path(found).resolve() != program.resolve():
        return f"{found} comes before {link} on PATH, so it runs instead of this one."
    return ""


def set_up(programs: Path, project: str) -> int:
    flags = [
        f"--{name.lower()}={value}"
        for name in ("REPO", "LENS", "SERVER")
        if (value := os.environ.get(name))
    ]
    print(f"Setting up {project}", flush=True)
    # With this PATH, init does not repeat the warning that `expose` gives.
    path = os.pathsep.join([str(programs), os.environ.get("PATH", os.defpath)])
    command = [str(programs / "knomit-hooks"), "init", "--merge", *flags, "--", project]
    code = subprocess.run(command, env={**os.environ, "PATH": path}, check=False).returncode
    if code == 2:
        print("With `make setup`, the flags are spelt REPO=NAME, LENS=NAME and SERVER=URL.")
    return code


def succeeds(command: list[str]) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def run(command: list[str], failure: str) -> None:
    if subprocess.run(command, check=False).returncode:
        sys.exit(failure)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"{error}. Mend that and run this again.")
