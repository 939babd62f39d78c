"""A change that was found to be to code is not lexed again, and no other is taken for it."""

from tests.support.editing import Workshop, pinned


def test_only_the_same_change_is_remembered(box, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", box.env["XDG_STATE_HOME"])
    box.bind("--repo", "shop", "local")
    box.write("cart.py", "rate = 10\nfee = 1\n")
    box.commit()
    work = Workshop(box)
    work.learn("Rate", refs=[pinned(box, "cart.py", "1")])

    def briefed_with(code):
        box.write("cart.py", code)
        done = box.hook("session-start", {}, env={"PYTHONPROFILEIMPORTTIME": "1"})
        return done.stdout.count("[stale: "), "pygments" in done.stderr

    assert briefed_with("rate = 15\nfee = 1\n") == (1, True)
    assert briefed_with("rate = 15\nfee = 1\n") == (1, False)
    assert briefed_with("rate=10\nfee = 1\n") == (0, True)
    assert briefed_with("rate=10\nfee = 1\n") == (0, True)

    # The other line's change is only to its layout.
    work.learn("Fee", refs=[pinned(box, "cart.py", "2")])
    assert [briefed_with("rate = 15\nfee=1\n")[0] for _ in range(2)] == [1, 1]
