"""Every workflow, and the Action, checked by actionlint."""

import shutil

import pytest

from tests.doors.runner import ACTION
from tests.support.needs import need
from tests.support.sandbox import REPOSITORY

ACTIONLINT = shutil.which("actionlint")
EXAMPLE = REPOSITORY / "examples" / "pull-request-check.yml"
PUBLISHED = "uses: OWNER/knomit-claude@COMMIT"


@pytest.fixture
def complaints(box):
    """Lint a workflow in a repository whose own Action is ours."""
    need(None if ACTIONLINT else "actionlint is not on PATH")
    shutil.copy(REPOSITORY / "action.yml", box.project)

    def lint(workflow):
        done = box.run(ACTIONLINT, box.write(".github/workflows/linted.yml", workflow))
        assert bool(done.returncode) == bool(done.stdout), done.stderr
        return done.stdout

    return lint


@pytest.mark.parametrize(
    "path", [*sorted(REPOSITORY.glob(".github/workflows/*")), EXAMPLE], ids=lambda path: path.name
)
def test_a_workflow(complaints, path):
    assert complaints(path.read_text()) == ""


def test_the_actions_metadata_as_the_example_uses_it(complaints):
    local = EXAMPLE.read_text().replace(PUBLISHED, "uses: ./")

    assert complaints(local) == ""
    assert 'input "sinse" is not defined' in complaints(f"{local}        with: {{sinse: main}}\n")


def test_the_actions_steps(complaints):
    """actionlint reads steps only in a workflow, so they are given to it as one."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}

    assert complaints({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"check": job}}) == ""
