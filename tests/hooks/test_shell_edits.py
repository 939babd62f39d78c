"""post-edit after a shell command, with the client's list of changed files and without it."""

import shutil

import pytest

from tests.support.editing import pinned

CART = "src/cart.py"
TOUCH_DISCOUNT = f"sed -i.bak 's/rate = 1/rate = 2/' {CART}"


@pytest.fixture(params=[[CART], []], ids=["listed by the client", "by its times"])
def listed(request):
    return request.param


def test_a_shell_edit_is_judged_by_its_lines_and_only_once(cart, listed):
    told = cart.shell(TOUCH_DISCOUNT, listed)

    assert (told.check, told.keep) == (["Discounts"], ["No floats", "Totals"])
    assert cart.shell("ls").reason == "no_edits"
    assert cart.shell(f"sed -i.bak s/decimal/math/ {CART}", listed).titles == []
    assert cart.shell(f"sed -i.bak s/sum/len/ {CART}", listed).check == ["Totals"]
    assert cart.shell(f"sed -i.bak s/20/30/ {CART}", listed).check == ["Discounts"]


def test_a_tools_edit_is_not_put_down_to_later_commands(cart):
    cart.edit(CART, "rate = 10", "rate = 15")

    assert cart.shell("ls").reason == "no_edits"
    assert cart.shell(f"echo '# End.' >> {CART}").titles == []


def test_what_was_changed_before_the_conversation_is_no_edit(cart):
    cart.box.run("sh", "-c", TOUCH_DISCOUNT)
    cart.start(session_id="s2")

    assert cart.shell("ls", session_id="s2").reason == "no_edits"


def test_a_file_left_equal_to_head_is_no_edit(cart, listed):
    box = cart.box
    box.git("checkout", "-qb", "other")
    box.run("sh", "-c", TOUCH_DISCOUNT)
    box.commit()

    assert cart.shell("git checkout -q main", listed).reason == "no_edits"
    assert cart.shell("git pull -q . other", listed).reason == "no_edits"
    assert cart.shell(f"touch {CART}", listed).reason == "no_edits"


def test_after_a_file_is_restored_its_lines_are_judged_afresh(cart):
    cart.shell(TOUCH_DISCOUNT)
    cart.shell(f"git checkout -- {CART}")

    assert cart.shell(f"sed -i.bak s/sum/len/ {CART}").check == ["Totals"]


@pytest.mark.parametrize(
    "then", ["true", "git checkout -qb next", "touch a; git add a; git commit -qm Another"]
)
def test_an_edit_that_the_same_command_commits_is_an_edit(cart, listed, then):
    told = cart.shell(f"{TOUCH_DISCOUNT} && git commit -qam Rate; {then}", listed)

    assert told.check == ["Discounts"]


def test_a_commit_from_before_the_command_is_no_edit(cart):
    long_ago = "GIT_COMMITTER_DATE=2020-01-01T00:00:00"
    cart.box.run("sh", "-c", f"{TOUCH_DISCOUNT}; {long_ago} git commit -qam Rate")

    assert cart.shell("git log --grep commit", duration_ms=40).reason == "no_edits"


@pytest.mark.parametrize("command", [f"rm {CART}", "rm -r src", f"git mv {CART} src/basket.py"])
def test_every_fact_of_a_removed_file_is_to_be_checked(cart, listed, command):
    assert sorted(cart.shell(command, listed).check) == ["Discounts", "No floats", "Totals"]
    assert cart.shell("mkdir -p src; touch new src/new").titles == []


@pytest.mark.parametrize("command", ["echo all: > Makefile", "rm Makefile"])
def test_a_file_at_the_top_is_watched_though_its_name_looks_like_a_word(work, command):
    work.box.write("Makefile", "")
    work.box.commit()
    work.learn("Builds", entities=["Makefile"])
    work.learn("No file", entities=["Cart", "GET /cart", "src", "../outside/a"])
    work.start()

    assert work.shell(f"mkdir src; {command}").titles == ["Builds"]


def test_a_command_that_edits_and_then_fails_is_answered_under_that_event(cart):
    failure = {"hook_event_name": "PostToolUseFailure", "tool_name": "PowerShell"}

    told = cart.shell(f"{TOUCH_DISCOUNT}; false", **failure)

    assert (told.event, told.check) == ("PostToolUseFailure", ["Discounts"])


@pytest.mark.parametrize("diff", [{"skipped": True}, {"changedFiles": "all"}, [], None])
def test_a_list_of_an_unknown_shape_leaves_it_to_the_times(cart, diff):
    assert cart.shell(TOUCH_DISCOUNT, tool_response={"bashEditDiff": diff}).check == ["Discounts"]


def test_a_file_past_the_five_with_hunks_is_compared_with_the_commit(cart):
    others = [f"{number}.txt" for number in range(5)]

    told = cart.shell(f"touch {' '.join(others)}; {TOUCH_DISCOUNT}", [*others, CART])

    assert told.check == ["Discounts"]


@pytest.mark.parametrize("entity", ["src/", "*.py", "src/*.py"])
@pytest.mark.parametrize("command", [TOUCH_DISCOUNT, "echo > src/new.py", "rm -r src"])
def test_a_file_under_a_facts_folder_or_glob_is_watched(cart, entity, command):
    cart.learn("Covering", entities=[entity])
    cart.start()

    assert cart.shell("echo > notes.txt").reason == "no_edits"
    assert "Covering" in cart.shell(command).keep
    assert cart.shell("ls").reason == "no_edits"


def test_the_worktree_that_the_agent_has_entered_is_the_one_watched(cart):
    tree = cart.box.project / ".claude/worktrees/x"
    cart.box.git("worktree", "add", "-q", tree)

    assert cart.shell("ls", cwd=tree).reason == "no_edits"
    assert cart.shell(TOUCH_DISCOUNT, cwd=tree).check == ["Discounts"]


def test_a_look_at_one_worktree_hides_no_edit_in_another(cart):
    tree = cart.box.project / ".claude/worktrees/x"
    cart.box.git("worktree", "add", "-q", tree)
    cart.shell("ls", cwd=tree, agent_id="sub")
    cart.box.run("sh", "-c", TOUCH_DISCOUNT, cwd=tree)

    assert cart.shell("ls").reason == "no_edits"
    assert cart.shell("ls", cwd=tree, agent_id="sub").check == ["Discounts"]


def test_a_project_outside_git_has_its_shell_edits_noticed(work):
    work.box.write("src/a.py", "a\nb\n")
    work.box.commit()
    work.learn("On b", refs=[pinned(work.box, "src/a.py", "2")])
    shutil.rmtree(work.box.project / ".git")
    work.start()

    assert work.shell("echo a > src/a.py").check == ["On b"]
