"""Rendering the installed template with Copier, away from the project."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knomit_hooks.base import git
from knomit_hooks.base.errors import KnomitError, UsageError
from knomit_hooks.install import bundled
from knomit_hooks.install.origin import Origin

_REFUSAL = "Validation error for question"


@dataclass(frozen=True)
class Findings:
    """What we have found out about the project, which the template cannot see for itself."""

    origin: Origin
    not_ours: list[str]
    block_is_mergeable: bool
    is_home: bool = False


def render(
    folder_name: str, answers_file: str, answers: dict[str, str], findings: Findings
) -> dict[str, str]:
    """Map each file that an empty project called `folder_name` would get to its text."""
    data = answers | {"_knomit_hooks": _as_data(findings)}
    try:
        with tempfile.TemporaryDirectory(prefix="knomit-claude-") as scratch:
            source, project = Path(scratch, "source"), Path(scratch, "project", folder_name or "_")
            _copy_template(source)
            with _without_git_variables():
                _run_copier(source, project, answers_file, data)
            names = _files(project)
            return {name.as_posix(): (project / name).read_text("utf-8") for name in names}
    except OSError as error:
        raise KnomitError(
            "write_failed",
            f"cannot render the template in a temporary folder: {error}. Nothing was changed; "
            "make room there, or set TMPDIR to another",
        ) from None


def _copy_template(source: Path) -> None:
    """Copy the template out of git's reach. Copier would render a commit, and not the files."""
    for name in (Path("copier.yml"), *("template" / name for name in _files(bundled.TEMPLATE))):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(bundled.ROOT / name, source / name)


def _files(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def _as_data(findings: Findings) -> dict[str, Any]:
    return {
        "origin": {"_src_path": findings.origin.source, "_commit": findings.origin.commit},
        "not_ours": findings.not_ours,
        "block_is_mergeable": findings.block_is_mergeable,
        "is_home": findings.is_home,
    }


@contextmanager
def _without_git_variables() -> Iterator[None]:
    """Hide git's variables from Copier. In a git hook they make any folder seem a checkout."""
    hidden = {name: os.environ.pop(name) for name in os.environ.keys() - git.clean_environment()}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _run_copier(source: Path, project: Path, answers_file: str, data: dict[str, Any]) -> None:
    # Imported here because it takes half a second, and copies the environment as it loads.
    import copier

    try:
        copier.run_copy(
            str(source), project, data, answers_file=answers_file, defaults=True, quiet=True
        )
    except ValueError as error:
        if not str(error).startswith(_REFUSAL):
            raise
        raise UsageError(str(error).partition(": ")[2]) from None
