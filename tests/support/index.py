"""Driving post-edit, and watching the fact index behind it."""

import contextlib
import fcntl
import re
import sqlite3
import time

from tests.support.sandbox import context_of


def edit(box, name, session="s1", env=None, **payload):
    """Run post-edit as if the agent had edited `name`."""
    call = {"tool_name": "Edit", "tool_input": {"file_path": box.project / name}}
    return box.hook("post-edit", {"session_id": session} | call | payload, env=env)


def nudged(done):
    """List the titles in a nudge, in order."""
    lines = context_of(done) if done.stdout else ""
    return re.findall(r"^- .*?: (.*) \([^()]*\)$", lines, re.MULTILINE)


def wait_until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)


def index_files(box):
    return list(box.state.glob("indexes/*/index.sqlite"))


def query(box, statement):
    (path,) = index_files(box)
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def is_refreshing(box):
    for path in box.state.glob("indexes/*/refresh.lock"):
        with open(path) as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


def wait_for_refresh(box, after=0):
    """Wait until a refresh has ended later than `after`, and has let go of its lock."""
    wait_until(lambda: index_files(box) and query(box, "SELECT ended_at FROM status")[0][0] > after)
    wait_until(lambda: not is_refreshing(box))


def settle(box):
    """Wait out any refresh, including one whose process has only just been started."""
    time.sleep(0.3)
    wait_until(lambda: not is_refreshing(box))


def start_session(box, session="s1", **payload):
    """Run session-start, and let any refresh that it begins finish."""
    began = time.time()
    done = box.hook("session-start", {"session_id": session, "source": "startup"} | payload)
    wait_for_refresh(box, began)
    return done


def age_index(box, seconds=31):
    query(box, f"UPDATE status SET ended_at = ended_at - {seconds}")
