"""Rendering the installed template with Copier, away from the project."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knomit_hooks.base.errors import UsageError
from knomit_hooks.scaffold import bundled
from knomit_hooks.scaffold.origin import Origin

_REFUSAL = "Validation error for question"


@dataclass(frozen=True)
class Findings:
    """What we have read in the project and the template cannot. It ends up in the answers file."""

    origin: Origin
    not_ours: list[str]
    block_is_mergeable: bool


def render(
    folder_name: str, answers_file: str, answers: dict[str, str], findings: Findings
) -> dict[str, str]:
    """Map each file that an empty project called `folder_name` would get to its text."""
    with tempfile.TemporaryDirectory(prefix="knomit-claude-") as scratch:
        source, project = Path(scratch, "source"), Path(scratch, "project", folder_name or "_")
        # Given a checkout, Copier would clone it, and render a tag or a commit instead.
        shutil.copytree(bundled.TEMPLATE, source / "template", copy_function=shutil.copyfile)
        shutil.copyfile(bundled.ROOT / "copier.yml", source / "copier.yml")
        _run_copier(source, project, answers_file, answers | {"_knomit_hooks": _as_data(findings)})
        paths = sorted(path for path in project.rglob("*") if path.is_file())
        return {path.relative_to(project).as_posix(): path.read_text("utf-8") for path in paths}


def _as_data(findings: Findings) -> dict[str, Any]:
    return {
        "origin": {"_src_path": findings.origin.source, "_commit": findings.origin.commit},
        "not_ours": findings.not_ours,
        "block_is_mergeable": findings.block_is_mergeable,
    }


def _run_copier(source: Path, project: Path, answers_file: str, data: dict[str, Any]) -> None:
    # Half a second, which only `init` and `update` should pay.
    import copier

    try:
        copier.run_copy(
            str(source), project, data, answers_file=answers_file, defaults=True, quiet=True
        )
    except ValueError as error:
        if not str(error).startswith(_REFUSAL):
            raise
        raise UsageError(str(error).partition(": ")[2]) from None
