"""Where the installed template came from, which is where `copier update` will look for it.

The build hook imports this module, so it needs nothing but the standard library.
"""

import json
import os
import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit
from urllib.request import url2pathname

from knomit_hooks.base import files, git, jsondata
from knomit_hooks.base.errors import KnomitError

STAMP = "origin.json"

_SHORT_COMMIT = re.compile(r"[0-9a-f]{12}")
_SCP_STYLE = re.compile(r"[^/\\]{2,}:")


@dataclass(frozen=True)
class Origin:
    """A git repository, spelt as Copier needs it, and a commit. Either is "" when unknown."""

    source: str = ""
    commit: str = ""

    @property
    def is_local(self) -> bool:
        """Say whether the source is a path, which a teammate's machine will not have."""
        location = self.source.removeprefix("git+")
        return bool(location) and (location.startswith("file:") or not _SCP_STYLE.match(location))


def installed_origin() -> Origin:
    """Return the installed template's origin, from the installer's record if there is one.

    An installer builds in a temporary clone, so the build's own stamp would name that.
    """
    return _from_installer() or origin_of_tree(Path(files.BUNDLE))


def origin_of_tree(folder: Path) -> Origin:
    """Return the origin of a checkout or a plugin's copy, or that a build stamped in `folder`."""
    if stamp := jsondata.read(folder / STAMP):
        return Origin(**stamp)
    # Claude Code copies a plugin, less its .git, to plugins/cache/MARKET/NAME/COMMIT.
    match folder.parts:
        case (*plugins, "cache", market, _, commit) if _SHORT_COMMIT.fullmatch(commit):
            return _origin_of_checkout(Path(*plugins, "marketplaces", market), commit)
    return _origin_of_checkout(folder, "HEAD")


def as_copier_source(url: str, base: Path) -> str:
    """Spell a git URL, or a path relative to `base`, for Copier and without credentials."""
    if url.startswith("file:"):
        url = url2pathname(urlsplit(url).path)
    if not _SCP_STYLE.match(url):
        path = os.path.normpath(base / url)
        is_bare = os.path.isfile(os.path.join(path, "HEAD")) and not path.endswith(".git")
        return f"git+{Path(path).as_uri()}" if is_bare else path
    url = _without_secrets(url) if "://" in url else url
    # Copier takes most other URLs for the name of a folder.
    return url if url.endswith(".git") or url.startswith(("git@", "git:", "git+")) else f"git+{url}"


def _origin_of_checkout(folder: Path, revision: str) -> Origin:
    # Without this test, git would answer for any repository that `folder` happens to be in.
    if not (folder / ".git").exists():
        return Origin()
    try:
        commit = git.ask(folder, "rev-parse", "--verify", f"{revision}^{{commit}}")
        remote = _remote_url(folder)
    except KnomitError:
        return Origin()
    return Origin(as_copier_source(remote or ".", folder), commit) if commit else Origin()


def _without_secrets(url: str) -> str:
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    # Over SSH the user's name is part of the address. Over HTTP it is often a token.
    user = f"{login.partition(':')[0]}@" if login and "ssh" in parts.scheme else ""
    return urlunsplit(parts._replace(netloc=user + host, query="", fragment=""))


def _remote_url(checkout: Path) -> str | None:
    remotes = (git.ask(checkout, "remote") or "").split()
    if not remotes:
        return None
    name = "origin" if "origin" in remotes else remotes[0]
    # `git remote get-url` would apply this user's `insteadOf` rules, which may add a token.
    return git.ask(checkout, "config", "--get", f"remote.{name}.url")


def _from_installer() -> Origin | None:
    # Only the metadata beside this very package counts: another copy may be on sys.path.
    site_packages = str(Path(__file__).parents[2])
    for distribution in metadata.distributions(name="knomit-claude", path=[site_packages]):
        match json.loads(distribution.read_text("direct_url.json") or "{}"):
            case {"url": str(url), "vcs_info": {"vcs": "git", "commit_id": str(commit)}}:
                return Origin(as_copier_source(url, Path()), commit)
    return None
