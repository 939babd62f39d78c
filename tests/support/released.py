"""Projects that earlier releases really set up and used, from `fixtures/release-VERSION`."""

import json
import re
import shutil

from tests.support.sandbox import FIXTURES, REPOSITORY, snapshot
from tests.support.scaffold import ANSWERS, HOOKS, SETTINGS, TEMPLATE, parsed, replace_in, write_all
from tests.support.transcripts import queue, texts

URL = "https://git.example.com/acme/knomit-claude.git"


class Release:
    """`template` maps the release's template files to their text. `project` is what it wrote."""

    def __init__(self, version):
        folder = FIXTURES / f"release-{version}"
        self.template = json.loads((folder / "template.json").read_bytes())
        self.project = json.loads((folder / "project.json").read_bytes())

    def thaw(self, box):
        """Give `box` the project as the release left it, and return how it was before set-up."""
        write_all(box, self.project["before"])
        if history := self.project.get("history"):
            box.run("git", "fast-import", "--quiet", stdin=history.encode()).check_returncode()
            box.git("reset", "-q")
        before = snapshot(box.project)
        write_all(box, {name: self.template[f"template/{name}"] for name in self.project["copied"]})
        write_all(box, self.project["written"])
        return before

    def publish_before_today(self, box):
        """Serve its template and then today's at URL, since this checkout may have no history.

        Returns the commit of today's.
        """
        source = box.root / "source"
        write_all(box, {source / name: text for name, text in self.template.items()})
        box.git("init", "-q", cwd=source)
        commit = re.search(r"^_commit: (\w+)", box.read(ANSWERS), re.MULTILINE)[1]
        replace_in(box.project / ANSWERS, commit, box.commit(cwd=source))
        shutil.rmtree(source / "template")
        shutil.copytree(TEMPLATE, source / "template")
        shutil.copy(REPOSITORY / "copier.yml", source)
        # git reads the local repository in the URL's place, so nothing leaves this machine.
        box.git("config", "--global", f"url.{source}.insteadOf", URL)
        return box.commit(cwd=source)

    def assert_it_uninstalls(self, box, original):
        """Uninstall, and find the tree from before set-up, beside the same queue and facts."""
        stored = {name: snapshot(box.project / name) for name in (".octopus", ".knomit")}
        succeed(box, "uninstall")
        assert {name: snapshot(box.project / name) for name in stored} == stored
        assert texts(queue(box)) == texts(self.project["waiting"])
        for name in filter(stored.get, stored):
            shutil.rmtree(box.project / name)
        assert snapshot(box.project) == original


def succeed(box, *arguments, **options):
    done = box.cli(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def as_recorded(found, recorded):
    """Drop from each object `found` the keys that a later release has added."""
    return [{key: new[key] for key in old} for new, old in zip(found, recorded, strict=True)]


def registered(box, event):
    """List our registrations on `event`, as (matcher, command)."""
    groups = parsed(box, SETTINGS)["hooks"].get(event, [])
    pairs = ((one.get("matcher"), one["hooks"][0]["command"]) for one in groups)
    return [pair for pair in pairs if "knomit-hooks" in pair[1]]


def run_registered(box, event, payload, index=0):
    whole = {"session_id": "s1", "cwd": str(box.project), "hook_event_name": event} | payload
    done = box.run("sh", "-c", registered(box, event)[index][1], stdin=json.dumps(whole).encode())
    assert (done.returncode, done.stderr) == (0, "")
    return done


def assert_the_hooks_are_todays(box):
    for event, groups in HOOKS.items():
        assert [pair[0] for pair in registered(box, event)] == [
            one.get("matcher") for one in groups
        ]
    assert registered(box, "Stop")[0][1] == HOOKS["Stop"][0]["hooks"][0]["command"]
