"""An agent that moves between worktrees takes its tools and its hooks along."""

import pytest

from tests.support.local import fact
from tests.support.model import SUBAGENT_TASK, use
from tests.support.relay import RelayProcess, learn, tool_call, tool_result


@pytest.fixture(autouse=True)
def _set_up(box):
    box.write("cart.py", "def total(items):\n    return sum(items)\n")
    assert box.cli("init", "--repo", "shop", "--server", "local").returncode == 0
    box.commit()


def titles(folder):
    files = (folder / ".knomit/kb").rglob("*.md")
    return sorted(file.read_text().split("\n# ")[1].strip() for file in files)


def worktree(box, name):
    folder = box.project / ".claude/worktrees" / name
    box.git("worktree", "add", "-q", folder)
    return folder


def saver(session):
    [tool] = [name for name in session.init["tools"] if name.endswith("knomit_learn")]
    return lambda title, **fields: use(tool, moment_name="test", facts=[fact(title, **fields)])


@pytest.mark.slow
def test_claude_code_learns_in_the_worktree_that_it_has_entered(box, claude):
    inside = box.project / ".claude/worktrees/x"
    with claude.session() as session:
        session.say("Hello")
        # The relay is not told of the new conversation.
        session.say("/clear")
        save = saver(session)
        session.say("Go", save("Before"), use("EnterWorktree", name="x"))
        session.say("Go", save("Totals are cents", entities=["cart.py"]))
        edit = use("Edit", file_path=inside / "cart.py", old_string="sum", new_string="max")
        session.say("Edit", use("Read", file_path=inside / "cart.py"), edit)
        # The read brings the title, so the nudge does not repeat it.
        assert "Totals are cents" in session.prompts[-2].news
        session.compact()
        assert "Totals are cents" in session.events("hook_response")[-1]["output"]
        session.say("Back", use("ExitWorktree", action="keep"), save("After"))
        session.say("Again", use("EnterWorktree", path=inside), save("At once"))

    assert titles(box.project) == ["After", "Before"]
    assert titles(inside) == ["At once", "Totals are cents"]


@pytest.mark.slow
def test_a_subagent_in_a_worktree_leaves_its_parents_store_alone(box, claude):
    claude.model.subagent_steps.append(use("Bash", command="pwd"))
    task = {"description": "Look", "prompt": SUBAGENT_TASK, "run_in_background": False}
    with claude.session() as session:
        session.say("Hello")
        session.say("Go", use("Agent", isolation="worktree", **task), saver(session)("Parent's"))

    assert ".claude/worktrees/" in claude.model.subagent_prompts[-1].news
    assert titles(box.project) == ["Parent's"]


class Client:
    """A client's hooks and its relay, which a launcher has started."""

    def __init__(self, box, pid):
        self._box = box
        self._id = f"conversation-{pid}"
        self._env = {"CLAUDE_PROJECT_DIR": box.project, "CLAUDE_CODE_SESSION_ID": self._id}
        self._pid = pid

    def seen_in(self, folder, env=None, **more):
        payload = {"session_id": self._id, "cwd": folder, "tool_name": "Bash", "tool_input": {}}
        variables = self._env | {"CLAUDE_PID": self._pid} | (env or {})
        self._box.hook("post-edit", payload | more, variables)

    def learn(self, title):
        with RelayProcess(self._box, env=self._env) as relay:
            relay.send(learn(1, title))
            tool_result(relay.receive())

    def verdicts(self):
        with RelayProcess(self._box, env=self._env) as relay:
            reply = relay.shake_hands().ask(tool_call(1, "knomit_query", sort="recent"))
        return [row["verdict"] for row in tool_result(reply)["facts"]]


def count(folder):
    return len(list((folder / ".knomit/kb").rglob("*.md")))


def test_two_conversations_and_a_subagent_move_only_themselves(box):
    x, y = worktree(box, "x"), worktree(box, "y")
    one, other = Client(box, 2**22 + 1), Client(box, 2**22 + 2)
    other.seen_in(box.project)
    one.seen_in(x)
    other.seen_in(y, agent_id="helper")

    one.learn("One"), other.learn("Other")

    assert [count(folder) for folder in (box.project, x, y)] == [1, 1, 0]


def test_a_servers_facts_are_judged_by_the_worktree_that_the_agent_is_in(box, served):
    box.cli("facts", "add", "Sums", "--topic", "gotchas", "--cite", "cart.py").check_returncode()
    x, client = worktree(box, "x"), Client(box, 2**22 + 1)
    (x / "cart.py").write_text("def total(items):\n    return max(items)\n")
    assert client.verdicts() == ["current"]

    client.seen_in(x)

    assert client.verdicts() == ["stale"]


@pytest.mark.parametrize("name", ["shop/.claude/worktrees/x/vendor", "elsewhere"])
def test_an_unrelated_repository_moves_nothing(box, name):
    x, unrelated = worktree(box, "x"), box.home / name
    box.git("init", "-q", unrelated)
    client = Client(box, 2**22 + 1)
    client.seen_in(x), client.seen_in(unrelated)

    client.learn("A fact")

    assert [count(folder) for folder in (box.project, x, unrelated)] == [0, 1, 0]


def test_the_tools_come_back_from_a_removed_worktree_and_with_hooks_off(box):
    x, y = worktree(box, "x"), worktree(box, "y")
    client = Client(box, 2**22 + 1)
    client.seen_in(x)
    box.git("worktree", "remove", x)
    client.learn("First")
    client.seen_in(y), client.seen_in(box.project, {"KNOMIT_DISABLE_HOOKS": "all"})
    client.learn("Second")

    assert (count(box.project), x.exists(), count(y)) == (2, False, 0)
