"""The GitHub Action's own steps, in the shallow clone that actions/checkout makes."""

import base64
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.doors.runner import ACTION, TOKEN, Job
from tests.doors.shop import BREACH, RULE_TITLE, fill_shop
from tests.support.sandbox import Sandbox, snapshot
from tests.support.scaffold import copy_product
from tests.support.wheelhouse import go_offline

SET_UP_PYTHON, INSTALL, *STEPS = ACTION["runs"]["steps"]
NO_COMMIT = "0" * 40


@pytest.fixture(scope="module")
def installed(tmp_path_factory, dead_address, wheelhouse):
    """A job that has run the installing step, from a copy with no .git, as a runner has."""
    box = Sandbox(tmp_path_factory.mktemp("runner"), dead_address)
    go_offline(box, wheelhouse)
    copy_product(box, source := box.home / "the action")
    shutil.rmtree(source / ".git")
    job = Job(box, source)
    job.workspace.mkdir()
    for name in ("pip", "venv"):
        (job.workspace / f"{name}.py").write_text("raise SystemExit('the project has one too')")
    done = job.run([INSTALL])
    assert done.code == 0, done.log
    return job


@pytest.fixture
def job(box, installed, wheelhouse):
    """`work` has a breach in its first commit of two. Since it began, `main` has gained another."""
    go_offline(box, wheelhouse)
    fill_shop(box)
    box.commit()
    box.git("checkout", "-qb", "work")
    box.write("new.py", f"import os\n{BREACH}")
    box.commit()
    box.write("clean.py", "total = 1\n")
    box.commit()
    box.git("checkout", "-q", "main")
    box.write("theirs.py", "ended = datetime.now()\n")
    box.commit()
    job = Job(box, installed.env["GITHUB_ACTION_PATH"])
    job.context = dict(installed.context)
    return job


def merge(box):
    box.git("checkout", "-q", "--detach", "main")
    box.git("merge", "-q", "--no-ff", "-m", "Merge", "work")
    box.git("update-ref", "refs/pull/1/merge", "HEAD")
    return "refs/pull/1/merge"


def pull_request(box):
    # GitHub's `base.sha` can lag behind the branch, as here.
    base = {"ref": "main", "sha": box.git("rev-parse", "main^")}
    return {"pull_request": {"base": base, "head": {"sha": box.git("rev-parse", "work")}}}


def push(branch, before):
    return {
        "ref": f"refs/heads/{branch}",
        "before": before,
        "repository": {"default_branch": "main"},
    }


def annotated(done):
    places = re.findall(r"^::error file=(.*?),line=(\d+)", done.log, re.MULTILINE)
    assert done.code == bool(places), done.log
    assert done.summary, done.log
    assert all(f"{file}:{line}" in done.summary for file, line in places), done.summary
    return [f"{file}:{line}" for file, line in places]


def test_the_jobs_python_is_left_alone(installed):
    assert SET_UP_PYTHON["with"]["update-environment"] is False
    assert not installed.env["GITHUB_PATH"].exists()
    assert not installed.env["GITHUB_ENV"].exists()


def test_no_script_holds_an_expression():
    assert [step for step in (INSTALL, *STEPS) if "${{" in step["run"]] == []


@pytest.mark.parametrize("is_merge", [True, False], ids=["merge commit", "head"])
def test_a_pull_request_fails_for_its_own_breach_and_still_gets_a_summary(box, job, is_merge):
    job.check_out(merge(box) if is_merge else "work")
    assert job.git("rev-list", "--count", "HEAD") == "1"
    before = snapshot(job.workspace)

    done = job.run(STEPS, "pull_request", pull_request(box))

    assert annotated(done) == ["new.py:2"]
    assert RULE_TITLE in done.summary
    assert "theirs.py" not in done.summary
    assert snapshot(job.workspace) == before


def test_a_checkout_without_the_pull_request_does_not_pass(box, job):
    job.check_out("main")

    done = job.run(STEPS, "pull_request_target", pull_request(box))

    assert (done.code, "lacks the pull request's last commit" in done.log) == (1, True)


def test_a_merge_group(box, job):
    job.check_out(merge(box))
    event = {"merge_group": {"base_sha": box.git("rev-parse", "main")}}

    assert annotated(job.run(STEPS, "merge_group", event)) == ["new.py:2"]


@pytest.mark.parametrize(
    ("branch", "before", "expected"),
    [
        pytest.param("work", "work~1", [], id="one clean commit"),
        pytest.param("work", "work~2", ["new.py:2"], id="two commits"),
        pytest.param("work", NO_COMMIT, ["new.py:2"], id="a new branch"),
        pytest.param("work", "1" * 40, ["new.py:2"], id="a rewritten branch"),
        pytest.param("main", "work", ["theirs.py:1"], id="a rewritten default branch"),
        pytest.param("main", NO_COMMIT, ["old.py:1", "theirs.py:1"], id="the first push"),
    ],
)
def test_a_push(box, job, branch, before, expected):
    job.check_out(branch)

    assert annotated(job.run(STEPS, "push", push(branch, box.git("rev-parse", before)))) == expected


@pytest.mark.parametrize(
    ("since", "expected"),
    [("", ["new.py:2", "old.py:1"]), ("origin/main", ["new.py:2"]), ("HEAD~1", [])],
)
def test_another_event_checks_everything_unless_given_a_revision(job, since, expected):
    job.check_out("work")

    assert annotated(job.run(STEPS, "workflow_dispatch", since=since)) == expected


@pytest.mark.parametrize("since", ["mian", "$(touch made)", "--upload-pack=touch made"])
def test_a_revision_that_is_none_is_named(job, since):
    job.check_out("work")

    done = job.run(STEPS, "workflow_dispatch", since=since)

    assert (done.code, f"git could not fetch {since}" in done.log) == (1, True)
    assert job.git("status", "--porcelain") == ""


def test_the_token_is_offered_only_to_the_jobs_own_server(box, job):
    logins = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.extend(self.headers.get_all("Authorization", []))
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    job.check_out("work")
    job.git("config", "protocol.http.allow", "always")
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        job.git("remote", "set-url", "origin", f"{address}/shop.git")
        job.run(STEPS, "workflow_dispatch")
        to_a_stranger = list(logins)
        job.env["GITHUB_SERVER_URL"] = address
        done = job.run(STEPS, "workflow_dispatch")
        server.shutdown()

    assert to_a_stranger == []
    assert set(logins) == {f"Basic {base64.b64encode(f'x-access-token:{TOKEN}'.encode()).decode()}"}
    assert (done.code, TOKEN in done.log) == (1, False)
