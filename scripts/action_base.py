"""For action.yml: fetch the history, and print the commit that the event's change is counted from.

It prints nothing where the event has no earlier state, and then all the code is checked. The
whole history is fetched, since renames and the lines that facts cite are followed through it.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

# git asks a helper only when the server refuses it, so credentials that the checkout kept win.
HELPER = '!f() { echo username=x-access-token; echo "password=$FETCH_TOKEN"; }; f'


class NoBaseError(Exception):
    """The change cannot be told from the code around it."""


def find_base(event_name: str, event: dict[str, Any], since: str) -> str:
    """Return the commit to give `--since`, or "" for none."""
    if (head := git("rev-parse", "--verify", "HEAD")).returncode:
        raise NoBaseError(f"git finds no commit here; run actions/checkout first. {head.stderr}")
    if git("rev-parse", "--is-shallow-repository").stdout.strip() == "true":
        fetch(head.stdout.strip(), "--unshallow")
    if since:
        return commit_of(since) or fetch(since.removeprefix("origin/"))
    if "pull_request" in event:
        return of_pull_request(event["pull_request"])
    if event_name == "merge_group":
        return obtain(event["merge_group"]["base_sha"])
    return of_push(event) if event_name == "push" else ""


def of_pull_request(request: dict[str, Any]) -> str:
    """Return what the request is merged into. The event's `base.sha` can be older than that."""
    head = request["head"]["sha"]
    if commit_of("HEAD^2") == head:
        return commit_of("HEAD^1")
    if not is_ancestor(head):
        raise NoBaseError(
            "the checkout lacks the pull request's last commit, so none of it would be checked; "
            "use the pull_request event, and leave out the `ref` of actions/checkout"
        )
    return branch(request["base"]["ref"])


def of_push(event: dict[str, Any]) -> str:
    """Return where the branch stood. One that is new or rewritten is held to the default branch."""
    before, default = event["before"], event["repository"]["default_branch"]
    if is_ancestor(before):
        return before
    if event["ref"] != f"refs/heads/{default}":
        other = branch(default)
    elif before.strip("0"):
        other = obtain(before)
    else:
        return ""
    return git("merge-base", other, "HEAD").stdout.strip()


def branch(name: str) -> str:
    return commit_of(f"refs/remotes/origin/{name}") or fetch(f"refs/heads/{name}")


def obtain(commit: str) -> str:
    return commit_of(commit) or fetch(commit)


def fetch(name: str, *options: str) -> str:
    """Fetch a ref or a commit from origin, and return the commit."""
    helper = f"credential.{os.environ['GITHUB_SERVER_URL']}.helper"
    # The empty value keeps a helper of the runner's own from storing the token.
    login = ("-c", f"{helper}=", "-c", f"{helper}={HELPER}")
    quietly = ("--quiet", "--no-tags", "--no-recurse-submodules")
    done = git(*login, "fetch", *quietly, *options, "--", "origin", name)
    if done.returncode:
        raise NoBaseError(f"git could not fetch {name}: {done.stderr}")
    return commit_of("FETCH_HEAD")


def commit_of(name: str) -> str:
    done = git("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
    return done.stdout.strip()


def is_ancestor(commit: str) -> bool:
    return not git("merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD").returncode


def git(*arguments: str) -> subprocess.CompletedProcess[str]:
    env = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    command = ["git", *arguments]
    return subprocess.run(command, env=env, capture_output=True, errors="replace", check=False)


if __name__ == "__main__":
    payload = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    try:
        print(find_base(os.environ["GITHUB_EVENT_NAME"], payload, os.environ["SINCE"]), end="")
    except NoBaseError as error:
        sys.exit(f"::error title=Not checked::{' '.join(str(error).split()).replace('%', '%25')}")
