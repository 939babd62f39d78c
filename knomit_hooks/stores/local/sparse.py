"""Fact files that git holds, but that a sparse checkout keeps off the disk."""

import os

from knomit_hooks.base import git
from knomit_hooks.facts.fact import ROOT
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.project.root import find_checkout
from knomit_hooks.stores.local.scan import is_fact_name

LEFT_OUT = f"a sparse checkout leaves it out; run `git sparse-checkout add {LOCAL_FOLDER}`"

_SECONDS = 5


def left_out(home: str) -> list[str]:
    """List the paths of those facts. git runs only in a checkout that has been made sparse."""
    if not ((checkout := find_checkout(home)) and _may_be_sparse(checkout.repository)):
        return []
    listing = ("ls-files", "-z", "-t", "--", f"{LOCAL_FOLDER}/{ROOT}")
    rows = (git.ask(home, *listing, timeout=_SECONDS) or "").split("\0")
    return [
        row[2:].removeprefix(f"{LOCAL_FOLDER}/")
        for row in rows
        if row.startswith("S ") and is_fact_name(os.path.basename(row))
        if not os.path.lexists(os.path.join(home, row[2:]))
    ]


def _may_be_sparse(repository: str) -> bool:
    """Say whether the main checkout, or any linked worktree, has been given sparse patterns."""
    linked = os.path.join(repository, "worktrees")
    names = os.listdir(linked) if os.path.isdir(linked) else []
    folders = [repository, *(os.path.join(linked, name) for name in names)]
    return any(os.path.exists(os.path.join(one, "info", "sparse-checkout")) for one in folders)
