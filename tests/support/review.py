"""Running `proposals` commands in the test's own process, which is cheaper than starting one."""

import contextlib
import io
import json
import os
import subprocess
import sys
from unittest import mock

from knomit_hooks.cli.commands import run_command
from tests.support.transcripts import Conversation


class Review:
    """The queue of `box`, through the real command line."""

    def __init__(self, box):
        self.box = box
        self.folder = box.project / ".octopus" / "proposals"

    @contextlib.contextmanager
    def as_user(self, cwd=None, env=None):
        variables = mock.patch.dict(os.environ, self.box.environment(env), clear=True)
        with variables, contextlib.chdir(cwd or self.box.project):
            yield

    def run(self, *arguments, stdin=b"", **options):
        out, err = io.StringIO(), io.StringIO()
        with (
            self.as_user(**options),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            try:
                code = run_command(["proposals", *arguments])
            except SystemExit as refusal:
                code = refusal.code
        assert "bug in knomit-claude" not in err.getvalue(), err.getvalue()
        return subprocess.CompletedProcess(arguments, code, out.getvalue(), err.getvalue())

    def __call__(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def queue(self, *flags, **options):
        return json.loads(self("list", "--json", *flags, **options))

    def page(self):
        return json.loads(self("digest", "--json"))

    def sift(self, page, *lessons):
        """Record a verdict. A lesson's `entries` are given as words that they contain."""
        cited = [x | {"entries": [id_of(page, words) for words in x["entries"]]} for x in lessons]
        return self("sift", stdin=json.dumps({"page": page["page"], "lessons": cited}).encode())

    def said(self, session, *messages, at="2026-03-01T09:00:00.000Z"):
        """Save a conversation in which the person says each of `messages`. No hook runs."""
        talk = Conversation(self.box, session, at=at).user("ok").agent("I added the total.")
        for message in messages:
            talk.correct(message)
        return self.save(talk)

    def save(self, talk):
        """Save a transcript as the newest, however coarse the file system's clock."""
        path = talk.save()
        newest = max(other.stat().st_mtime for other in path.parent.iterdir()) + 1
        os.utime(path, (newest, newest))
        return talk


def lesson(text, *entries, **fields):
    return {"text": text, "entries": entries, **fields}


def id_of(page, words):
    return next(entry["id"] for entry in page["entries"] if words in entry["text"])


def proposals(box, *arguments):
    return Review(box)(*arguments)


def queue(box, **options):
    return Review(box).queue(**options)
