import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.index import (
    edit,
    index_files,
    is_refreshing,
    nudged,
    query,
    start_session,
    wait_for_refresh,
    wait_until,
)
from tests.support.standin import HANG, Reply, StandIn


def path_of(number):
    return f"kb/gotchas/a/{number:08}.md"


@pytest.fixture
def shop(standin):
    standin.add_repo("shop")
    return standin


def seed(server, count):
    for n in range(count):
        server.put("shop", path_of(n), f"Fact {n}", refs=[f"src://shop/{n}.py"], committed_at=n + 1)


def fetched(server):
    return [r.path.partition("/facts/")[2] for r in server.requests if "/facts/" in r.path]


def indexed(box):
    return {path for (path,) in query(box, "SELECT fact FROM mentions")}


def test_only_what_changed_is_fetched_and_what_was_retracted_goes(box, shop):
    seed(shop, 20)
    shop.put("shop", "kb/gotchas/a b#?é/1.md", "Odd path", refs=["src://shop/3.py"], committed_at=5)
    start_session(box)
    shop.put("shop", path_of(1), "Updated", refs=["src://shop/3.py"], committed_at=100)
    shop.retract("shop", path_of(3))
    shop.retract("shop", path_of(19))
    shop.requests.clear()

    start_session(box)

    # Session start also reads the few facts that it shows, to see whether they are stale.
    assert set(fetched(shop)) == {path_of(1)}
    assert nudged(edit(box, "1.py")) == []
    assert nudged(edit(box, "3.py")) == ["Updated", "Odd path"]


def test_a_second_change_within_one_second_is_not_lost(box, shop):
    for file in ("old.py", "new.py"):
        shop.put("shop", path_of(1), "A fact", refs=[f"src://shop/{file}"], committed_at=7)
        start_session(box)

    assert nudged(edit(box, "old.py")) == []
    assert nudged(edit(box, "new.py")) == ["A fact"]


def test_the_newest_fact_is_left_alone_once_its_second_is_over(box, shop):
    seed(shop, 1)
    start_session(box)
    query(box, "UPDATE facts SET listed_at = listed_at - 2")
    start_session(box)
    shop.requests.clear()

    start_session(box)

    assert fetched(shop) == []


@pytest.mark.parametrize(("retracted", "updated"), [([1090], []), ([], [2]), ([1090], [2])])
def test_a_write_between_two_pages_loses_no_fact(box, shop, retracted, updated):
    seed(shop, 1100)
    once = threading.Lock()

    def write_before_the_second_page(request):
        if "offset=500" in request.path and once.acquire(blocking=False):
            for n in retracted:
                shop.retract("shop", path_of(n))
            for n in updated:
                shop.put("shop", path_of(n), "Updated", refs=["src://shop/x.py"])

    shop.intercept = write_before_the_second_page

    start_session(box)

    assert indexed(box) == {path_of(n) for n in range(1100) if n not in retracted}


def test_a_killed_refresh_resumes(box, shop):
    seed(shop, 300)
    box.commit()
    served = itertools.count()
    shop.intercept = lambda r: HANG if "/facts/" in r.path and next(served) >= 200 else None
    with subprocess.Popen(["knomit-hooks", "stale"], cwd=box.project, env=box.env) as process:
        wait_until(lambda: len(fetched(shop)) > 200)
        os.kill(process.pid, signal.SIGKILL)
    shop.intercept = None
    shop.requests.clear()

    start_session(box)

    assert len(indexed(box)) == 300
    assert 100 <= len(fetched(shop)) < 150


def test_one_refresh_serves_all_the_hooks_that_ask(box, shop):
    seed(shop, 3)
    all_have_asked = threading.Event()
    box.hook("session-start", {})
    wait_for_refresh(box)
    shop.requests.clear()

    def hold_the_reply(request):
        all_have_asked.wait()

    shop.intercept = hold_the_reply
    box.commit()
    with subprocess.Popen(["knomit-hooks", "stale"], cwd=box.project, env=box.env):
        wait_until(lambda: shop.requests)
        with ThreadPoolExecutor(6) as pool:
            runs = list(pool.map(lambda n: edit(box, "1.py", session=f"new-{n}"), range(6)))
        all_have_asked.set()

    assert [nudged(done) for done in runs] == [["Fact 1"]] * 6
    assert sum("limit=500" in request.path for request in shop.requests) == 1


def test_one_broken_fact_does_not_keep_the_others_out(box, shop):
    seed(shop, 100)
    shop.intercept = lambda request: Reply(500, "") if path_of(90) in request.path else None

    start_session(box)

    assert indexed(box) == {path_of(n) for n in range(100) if n != 90}


def test_a_refresh_gives_up_on_a_hung_server(box, shop):
    shop.intercept = lambda request: HANG

    start_session(box)

    assert query(box, "SELECT reason FROM status") == [("server_timeout",)]


def test_a_refresh_does_not_outlive_the_client(box, shop):
    seed(shop, 600)
    shop.delay = 0.1
    client = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(client, stdin=subprocess.PIPE) as process:
        box.hook("session-start", {}, env={"CLAUDE_PID": process.pid})
        wait_until(lambda: fetched(shop))

    wait_until(lambda: not is_refreshing(box))

    assert len(indexed(box)) < 600


@pytest.mark.parametrize(
    "damage",
    [
        lambda box: index_files(box)[0].write_bytes(b"not a database" * 100),
        lambda box: index_files(box)[0].write_bytes(b""),
        lambda box: os.truncate(index_files(box)[0], 5000),
        lambda box: index_files(box)[0].unlink(),
        lambda box: query(box, "PRAGMA user_version = 99"),
        lambda box: query(box, "DROP TABLE mentions"),
    ],
    ids=["garbage", "empty", "cut short", "deleted", "outdated", "table missing"],
)
def test_a_damaged_index_is_rebuilt(box, shop, damage):
    seed(shop, 3)
    start_session(box)
    edit(box, "0.py")
    damage(box)

    rebuilding = edit(box, "1.py")
    wait_for_refresh(box)

    assert nudged(rebuilding) + nudged(edit(box, "1.py")) == ["Fact 1"]


def test_each_server_has_its_own_index(box, shop, tmp_path_factory):
    seed(shop, 1)
    start_session(box)
    with StandIn(socket_path=tmp_path_factory.mktemp("s") / "kb.sock") as other:
        other.add_repo("shop")
        other.put("shop", path_of(5), "Of the other server", entities=["0.py"])

        done = edit(box, "0.py", env={"KNOMIT_SERVER": other.url})

    assert nudged(done) == ["Of the other server"]


def test_the_index_is_private_and_holds_no_password(box, shop):
    seed(shop, 1)
    box.env["KNOMIT_SERVER"] = shop.url.replace("//", "//user:hunter2@")
    shop.intercept = lambda request: Reply(500, json.dumps({"title": "Down"}))

    start_session(box)

    stored = [path for path in box.state.rglob("*") if path.is_file()]
    assert {path.stat().st_mode & 0o777 for path in stored} == {0o600}
    assert not [path for path in stored if b"hunter2" in path.read_bytes()]
