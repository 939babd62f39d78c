"""Install both commands for this user, then set a project up. This is `make start`.

`make setup` is the same, except that a new project is bound to a server where a variable or a
lockfile names one, and not to the local store.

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

NO_SERVER = """
With no server, these work now: `knomit-hooks proposals`, and /octopus:review-proposals for your
earlier conversations. For facts, run this again with SERVER=local, or with SERVER=URL if your team
has a knomit server. To run one, see github.com/knomit/knomit."""

NO_EXTRA = """\
Search will go by words alone, since pip could not install the extra: {cause}
To add it, run this again with a network, or on a Python that onnxruntime has a build for."""


def main(target: str = "setup") -> int:
    """Do the work of the make target `target`, and return the exit code."""
    project = os.path.expanduser(os.environ.get("PROJECT", ""))
    if not project:
        print(f"Name the project: make {target} PROJECT=DIR [REPO=NAME | LENS=NAME] [SERVER=URL]")
        return 2
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("This needs Python 3.11 or later; name one with PYTHON=python3.11.")
    programs = install(environment_folder())
    warnings = [warning for name in COMMANDS if (warning := expose(programs / name))]
    has_extra = install_extra(programs)
    code = set_up(programs, project, target)
    if not code and has_extra:
        index_facts(programs, project)
    if not code and target == "setup" and not names_a_store(Path(project)):
        print(NO_SERVER)
    for warning in dict.fromkeys(warnings):
        print(f"\nWarning: {warning}")
    return code


def environment_folder() -> Path:
    """Return where the commands' virtual environment goes."""
    chosen = Path(os.environ.get("XDG_DATA_HOME", ""))
    data = chosen if chosen.is_absolute() else Path.home() / ".local" / "share"
    return data / "knomit-claude" / "venv"


def install(environment: Path) -> Path:
    """Install this checkout, and return the folder that has its commands."""
    print(f"Installing knomit-claude in {environment}", flush=True)
    pip = pip_of(environment / "bin")
    # An upgrade of the system's Python leaves an environment that no longer starts.
    if not succeeds([*pip, "--version"]):
        run(
            [sys.executable, "-m", "venv", "--clear", str(environment)],
            "Python could not make a virtual environment. On Debian, install python3-venv.",
        )
    # Given a folder, pip installs it afresh even when the version has not changed.
    run(
        [*pip, "install", "--quiet", "--compile", str(CHECKOUT)],
        "pip could not install knomit-claude, for the reason above. Fix that and run this again.",
    )
    return environment / "bin"


def install_extra(programs: Path) -> bool:
    """Install what search by meaning needs, and say whether that worked. All else works without."""
    import tomllib

    declared = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
    needed = declared["project"]["optional-dependencies"]["semantic"]
    print("Installing the extra for search by meaning", flush=True)
    # Where there is no build for this Python, compiling one would take long and then fail.
    command = [*pip_of(programs), "install", "--quiet", "--only-binary", ":all:", *needed]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        print(NO_EXTRA.format(cause=cause), flush=True)
    return not done.returncode


def index_facts(programs: Path, project: str) -> None:
    """Run `facts index`, which says itself what a failure means and how to make up for it."""
    command = [str(programs / "knomit-hooks"), "facts", "index"]
    subprocess.run(command, cwd=project, stdout=sys.stderr, check=False)


def pip_of(programs: Path) -> list[str]:
    return [str(programs / "python"), "-m", "pip", "--disable-pip-version-check"]


def expose(program: Path) -> str:
    """Link a command into the user's bin folder. Return a warning if an agent will miss it."""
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
            f"{BIN} is not on PATH, so your agent will not find the commands. Before the steps "
            f"above, run this, and add it to your shell's profile:\n  {line}"
        )
    if Path(found).resolve() != program.resolve():
        return f"{found} comes before {link} on PATH, so it runs instead of this one."
    return ""


def set_up(programs: Path, project: str, target: str) -> int:
    """Run `init --merge` with the answers from make's command line, and return its exit code."""
    flags = [
        f"--{name.lower()}={value}"
        for name in ("REPO", "LENS", "SERVER")
        if (value := os.environ.get(name))
    ]
    flags += ["--local-if-new"] if target == "start" else []
    print(f"Setting up {project}", flush=True)
    # With this PATH, init does not repeat the warning that `expose` gives.
    path = os.pathsep.join([str(programs), os.environ.get("PATH", os.defpath)])
    command = [str(programs / "knomit-hooks"), "init", "--merge", *flags, "--", project]
    code = subprocess.run(command, env={**os.environ, "PATH": path}, check=False).returncode
    if code == 2:
        print(f"With `make {target}`, the flags are spelt REPO=NAME, LENS=NAME and SERVER=URL.")
    return code


def names_a_store(project: Path) -> bool:
    """Say whether the project's answers give a server's address, or `local`."""
    return any(b"\nserver: " in path.read_bytes() for path in project.glob(".copier-answers*.yml"))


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
        sys.exit(main(*sys.argv[1:]))
    except OSError as error:
        sys.exit(f"{error}. Fix that and run this again.")
