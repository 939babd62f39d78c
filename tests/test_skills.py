"""The texts that a model reads: the skills, the review command and the CLAUDE.md block."""

import json
import os
import re
import shlex
import uuid

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from knomit_hooks.base import schema
from knomit_hooks.cli.commands import COMMANDS, build_parser
from tests.support.relay import RelayProcess, tool_call, tool_result
from tests.support.sandbox import FIXTURES, REPOSITORY

TEMPLATE = REPOSITORY / "template"
MAIN_TOOL = {
    "knomit-recall": "knomit_query",
    "knomit-remember": "knomit_learn",
    "knomit-decided": "knomit_learn",
    "knomit-why": "knomit_explain",
    "knomit-update": "knomit_update",
    "knomit-retract": "knomit_retract",
    "knomit-review": "knomit_review",
    "knomit-harden": "knomit_update",
    "knomit-hypothesize": "knomit_hypothesize",
    "knomit-principle": "knomit_learn",
}
SKILLS = list(MAIN_TOOL)
CITING_SKILLS = [f"knomit-{n}" for n in ("remember", "decided", "update", "retract", "harden")]
PATHS = {name: TEMPLATE / ".claude" / "skills" / name / "SKILL.md" for name in SKILLS} | {
    "review-proposals": TEMPLATE / ".claude" / "commands" / "octopus" / "review-proposals.md",
    "block": TEMPLATE / "_parts" / "block.md",
    "manual": REPOSITORY / "docs" / "guide.md",
}
INVOCABLE = [*SKILLS, "review-proposals"]
TOOLS = {
    tool["name"]: tool["inputSchema"]
    for tool in json.loads((FIXTURES / "knomit" / "tools.json").read_bytes())
}
# The relay adds this argument to a server's own.
TOOLS["knomit_learn"]["properties"]["facts"]["items"]["properties"]["checks"] = schema.load(
    "checks"
)
TOOLS["knomit_update"]["properties"]["updates"]["properties"]["checks"] = schema.load("checks")
FULL_ANCHOR = r"src://[0-9a-f]{12}/[^@]+@[0-9a-f]{40}:[0-9a-f]{40}#L\d+-L\d+"
FACT_PATH = r"kb(/[a-z-]+){2,}/[0-9a-f]{8}\.md"


def read(name):
    return PATHS[name].read_text(encoding="utf-8")


def split_front_matter(name):
    before, header, body = read(name).split("---\n", 2)
    assert before == ""
    return YAML(typ="safe").load(header), body


def worked_calls(name):
    """Return (tool, arguments) for each json fence, whose tool is named on the line above."""
    text = read(name)
    calls = re.findall(r"^ *`(\w+)`\n *```json\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL)
    assert len(calls) == text.count("```json")
    return [(tool, json.loads(arguments)) for tool, arguments in calls]


def written_facts(name):
    facts = []
    for _, arguments in worked_calls(name):
        facts += arguments.get("facts", [])
        facts += [arguments["updates"]] if "updates" in arguments else []
    return facts


def closed(schema):
    """Return `schema` refusing unknown keys at every level, as newer servers do."""
    result = dict(schema)
    if "items" in schema:
        result["items"] = closed(schema["items"])
    if "properties" in schema:
        result["properties"] = {key: closed(part) for key, part in schema["properties"].items()}
        result["additionalProperties"] = False
    return result


def faults(schema, value):
    return [error.message for error in Draft202012Validator(closed(schema)).iter_errors(value)]


def section(name, heading):
    return read(name).split(f"## {heading}\n")[1].split("\n## ")[0].strip()


def skills_named(text):
    others = {"knomit-bridge", "knomit-check", "knomit-claude", "knomit-hooks", "knomit-saved"}
    return set(re.findall(r"(?<![\w.-])knomit-[a-z]+", text)) - others


def anchor_by_hand(box, path, cwd):
    """Follow the skills' recipe for a machine that lacks `knomit-hooks`."""
    recipe = section("knomit-remember", "Citing code")
    file = os.path.relpath(box.project / path, cwd)
    printed = {
        part: box.git(*[word.replace("FILE", file) for word in command.split()], cwd=cwd)
        for part, command in re.findall(r"(ID|COMMIT|BLOB) is [^`]*`git ([^`]+)`", recipe)
    }
    parts = printed | {"ID": printed["ID"].splitlines()[-1][:12], "PATH": path}
    form = re.search(r"write `(src://\S+)#L3-L9` yourself", recipe)[1]
    return re.sub("[A-Z]+", lambda part: parts[part[0]], form)


def test_the_template_holds_exactly_the_ten_skills():
    folder = TEMPLATE / ".claude" / "skills"
    assert {path for path in folder.rglob("*") if path.is_file()} == {PATHS[n] for n in SKILLS}


@pytest.mark.parametrize("name", SKILLS)
def test_a_skill_is_named_after_its_folder(name):
    assert split_front_matter(name)[0]["name"] == name


@pytest.mark.parametrize("name", INVOCABLE)
def test_a_description_is_short_and_leads_with_its_trigger(name):
    description = split_front_matter(name)[0]["description"]
    assert len(description) <= 300
    assert re.match(r"Use (only when|when|before|after|right after|the moment) ", description)


@pytest.mark.parametrize("name", INVOCABLE)
def test_front_matter_has_known_keys_and_a_hint_that_is_text(name):
    header, _ = split_front_matter(name)
    # With this key, the model must ask before it starts the skill.
    assert bool(header.pop("allowed-tools", "")) == (name == "knomit-recall")
    assert set(header) <= {"name", "description", "argument-hint", "disable-model-invocation"}
    # Unquoted, `[area]` would be a YAML list.
    assert isinstance(header["argument-hint"], str)


def test_only_the_principle_skill_is_withheld_from_the_model():
    flags = {n: split_front_matter(n)[0].get("disable-model-invocation") for n in INVOCABLE}
    assert flags.pop("knomit-principle") is True
    assert set(flags.values()) == {None}


@pytest.mark.parametrize("name", INVOCABLE)
def test_claude_code_finds_nothing_to_expand_or_run(name):
    assert re.findall(r"\$(?:\d|ARGUMENTS|\{)|!`|```!", read(name)) == []


@pytest.mark.parametrize("name", SKILLS)
def test_worked_calls_fit_the_servers_schemas(name):
    calls = worked_calls(name)
    assert MAIN_TOOL[name] in dict(calls)
    for tool, arguments in calls:
        assert faults(TOOLS[tool], arguments) == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("knomit_query", {"entity": "Refund"}),
        ("knomit_learn", {"moment_name": "m", "facts": [{"title": "t", "body": "b", "tags": []}]}),
        ("knomit_update", {"file": "f", "moment_name": "m", "updates": {"topic": "gotchas"}}),
    ],
)
def test_the_schema_check_notices_an_unknown_key_at_any_depth(tool, arguments):
    (fault,) = faults(TOOLS[tool], arguments)
    assert "Additional properties" in fault


def test_examples_cite_facts_or_full_anchors_whose_file_is_an_entity():
    cited = [
        (ref, fact) for n in SKILLS for fact in written_facts(n) for ref in fact.get("refs", [])
    ]
    anchors = [(ref, fact) for ref, fact in cited if not re.fullmatch(FACT_PATH, ref)]
    assert anchors
    for ref, fact in anchors:
        assert re.fullmatch(FULL_ANCHOR, ref)
        assert ref.split("/", 3)[3].rpartition("@")[0] in fact["entities"]


def test_the_principle_example_meets_the_four_rules():
    (fact,) = written_facts("knomit-principle")
    assert fact["topic"] == "principles"
    assert "designer" in fact["entities"]
    assert (fact["kind"], fact["type"]) == ("pragmatic", "policy")
    assert fact["domain"]
    assert "global" not in fact["domain"] or fact["domain"] == ["global"]


def test_the_decision_example_has_its_place_and_four_parts():
    (fact,) = written_facts("knomit-decided")
    assert fact["topic"] == "decisions"
    assert re.fullmatch(r"[a-z-]+/[a-z-]+", fact["category"])
    parts = [line.partition(":")[0] for line in fact["body"].splitlines()]
    assert parts == ["Options", "Choice", "Reason", "Does not authorise"]


def test_the_prediction_example_is_a_hypothesis_filed_apart_from_its_source():
    (fact,) = written_facts("knomit-hypothesize")
    (source,) = fact["refs"]
    assert fact["type"] == "hypothesis"
    assert not source.startswith(f"kb/{fact['topic']}/{fact['category']}/")


@pytest.mark.parametrize(
    ("name", "in_order"),
    [
        (
            "review",
            ["may merge", "facts list", "**Start:**", "`takeover`", "facts list", "restore"],
        ),
        ("decided", ["a slug of its own", "`commits[].file`", "`distinct_from`"]),
        ("hypothesize", ["none new", "never the source's", "`commits[].file`"]),
        ("retract", ["other than the old one", "stays valid", "**old path**", "**Retract**"]),
        ("recall", ["facts recall", "never shell", "cannot run", "not an empty memory"]),
        ("remember", ["`similar`", "against today's code", "save nothing until", "they approve"]),
        ("remember", ["Source:", "no anchor in the document", "only on a yes", "hooks stale"]),
        ("update", ['"contradicted": true', "read each such `diff`", "confirm --holding"]),
    ],
)
def test_a_skill_keeps_its_safeguards_in_the_order_that_they_are_needed(name, in_order):
    rest = read(f"knomit-{name}")
    for words in in_order:
        assert words in rest
        rest = rest.partition(words)[2]


def test_the_review_example_merges_into_a_new_path_and_gives_a_type():
    ((_, answer),) = worked_calls("knomit-review")
    (merge,) = json.loads(answer["response"])["merges"]
    assert merge["merged"]["path"] not in merge["paths"]
    assert merge["merged"]["type"]


@pytest.mark.parametrize("name", PATHS)
def test_every_skill_tool_and_command_named_exists(name):
    text = read(name)
    assert skills_named(text) <= set(SKILLS)
    assert set(re.findall(r"/octopus:([a-z-]+)", text)) <= {"review-proposals"}
    assert set(re.findall(r"\w*knomit_\w+", text)) <= set(TOOLS)
    assert set(re.findall(r"knomit-hooks ([a-z-]+)", text)) <= set(COMMANDS)


@pytest.mark.parametrize("name", [*SKILLS, "block"])
def test_every_command_line_is_one_that_the_program_takes(name):
    for line in re.findall(r"`knomit-hooks ([^`]+)`", read(name)):
        words = shlex.split(line)
        if words[-1] != "--help":
            build_parser(chosen=words[:1]).parse_args(words)


@pytest.mark.parametrize("name", [*SKILLS, "block"])
def test_nothing_is_named_as_only_claude_code_names_it(name):
    only_there = r"mcp__|AskUserQuestion|ToolSearch|(?<![\w/])/(?:knomit-|octopus:)"
    assert re.findall(only_there, read(name)) == []


@pytest.mark.parametrize("heading", ["Checks", "Citing code"])
def test_skills_that_cite_code_do_it_in_the_same_words(heading):
    assert {n for n in SKILLS if f"## {heading}\n" in read(n)} == set(CITING_SKILLS)
    assert len({section(name, heading) for name in CITING_SKILLS}) == 1


def test_the_trial_of_a_rule_lists_what_breaks_it_and_saves_nothing(box):
    box.bind("--repo", "shop", "local")
    for name in ("billing/clock.py", "billing/refunds.py", "jobs/queue.py"):
        box.write(name, "today = datetime.now()\n")
    (trial,) = re.findall(r"`knomit-hooks (.+ --dry-run)`", section("knomit-remember", "Checks"))

    done = box.cli(*shlex.split(trial))

    assert (done.returncode, re.findall(r"\S+\.py:1", done.stdout)) == (0, ["billing/refunds.py:1"])
    assert not (box.project / ".knomit").exists()


@pytest.mark.parametrize("folder", [".", "billing", "jobs"])
def test_the_git_fallback_gives_a_full_anchor_from_any_folder(box, folder):
    box.write("jobs/queue.py", "RETRIES = 3\n")
    root = box.commit()
    box.write("billing/late refunds.py", "DAYS = 30\n")
    head = box.commit()
    blob = box.git("hash-object", "billing/late refunds.py")

    anchor = anchor_by_hand(box, "billing/late refunds.py", cwd=box.project / folder)

    assert anchor == f"src://{root[:12]}/billing/late refunds.py@{head}:{blob}"


def test_the_block_is_short_plain_text_between_its_markers():
    block = read("block")
    first, *middle, last = block.splitlines()
    assert (first, last) == ("<!-- knomit:integration v3 -->", "<!-- /knomit:integration -->")
    assert "knomit:integration" not in "".join(middle)
    assert len(block.split()) < 400
    assert re.findall(r"\{[{%#]", block) == []


@pytest.mark.parametrize("name", ["block", "manual"])
def test_all_ten_skills_are_introduced(name):
    assert skills_named(read(name)) == set(SKILLS)


def test_the_review_command_is_marked_as_ours():
    _, body = split_front_matter("review-proposals")
    assert body.startswith("<!-- knomit:owned -->\n")


class Tools:
    """The tools of whichever store a relay serves, called with a skill's examples."""

    def __init__(self, relay):
        self._relay = relay

    def call(self, tool, **arguments):
        response = self._relay.ask(tool_call("call", tool, **arguments))
        assert not response["result"].get("isError"), response
        return tool_result(response)

    def learn(self, **fact):
        about = {"title": "A timed-out refund can pay twice", "body": f"Case {uuid.uuid4()}."}
        reply = self.call("knomit_learn", moment_name="test", facts=[about | fact])
        return reply["commits"][0]["file"]

    def titles(self):
        facts = self.call("knomit_query", sort="recent")["facts"]
        return {fact["file"]: fact["title"] for fact in facts}

    def example(self, name, tool, **fields):
        """Return a skill's call to `tool`, after saving a fact for each path that it names."""
        written = json.dumps(dict(worked_calls(name))[tool])
        for path in dict.fromkeys(match[0] for match in re.finditer(FACT_PATH, written)):
            _, topic, *category, _ = path.split("/")
            saved = self.learn(topic=topic, category="/".join(category), **fields)
            written = written.replace(path, saved)
        return json.loads(written)


@pytest.fixture
def tools(box, request):
    """The local store's tools or, with the parameter "server", the stand-in's."""
    is_server = getattr(request, "param", None) == "server"
    arguments = [request.getfixturevalue("kb").repo] if is_server else ["shop", "local"]
    box.bind("--repo", *arguments)
    # What the examples' checks look for.
    box.write(
        "billing/refunds.py", "idempotency_key=refund.key\nidempotency_key=first_attempt.key\n"
    )
    box.write("jobs/queue.py", "RETRIES = 3\nif job.idempotent: retry()\n")
    with RelayProcess(box, "--repo", *arguments) as relay:
        yield Tools(relay.shake_hands())


on_both_stores = pytest.mark.parametrize("tools", ["local", "server"], indirect=True)


@on_both_stores
def test_the_examples_that_learn_are_saved_and_recall_finds_its_principle(tools):
    for name in ("remember", "decided", "hypothesize", "principle"):
        arguments = tools.example(f"knomit-{name}", "knomit_learn")
        (commit,), (fact,) = tools.call("knomit_learn", **arguments)["commits"], arguments["facts"]
        assert commit["file"].startswith(f"kb/{fact['topic']}/{fact['category']}/")
        assert tools.titles()[commit["file"]] == fact["title"]

    (principle,) = written_facts("knomit-principle")
    scoped = tools.learn(**principle | {"category": "ux/billing", "domain": ["billing"]})
    found = tools.call("knomit_query", **tools.example("knomit-recall", "knomit_query"))

    assert [fact["file"] for fact in found["facts"]] == [scoped]


@on_both_stores
def test_the_examples_that_update_and_retract_take_effect(tools):
    for name in ("update", "harden"):
        arguments = tools.example(f"knomit-{name}", "knomit_update")
        tools.call("knomit_update", **arguments)
        (fact,) = tools.call("knomit_query", path=arguments["file"], include_body=True)["facts"]
        assert fact["body"].strip() == arguments["updates"]["body"]
        assert fact["checks"] == arguments["updates"]["checks"]

    arguments = tools.example("knomit-retract", "knomit_retract")
    before = tools.titles()
    tools.call("knomit_retract", **arguments)

    assert before.keys() - tools.titles().keys() == {arguments["file"]}


# The stand-in has none of the next three tools, so the schemas above are the server's side.
def test_the_why_example_returns_the_fields_that_the_skill_reads(tools):
    arguments = tools.example("knomit-why", "knomit_explain")

    (fact,) = tools.call("knomit_explain", **arguments)["facts"]

    assert (fact["depth"], fact["path"]) == (0, arguments["file"])
    assert {"confidence", "sources", "body"} <= fact.keys()
    assert (set(fact["refs"]), "revisions" in fact["history"]) == ({"local", "external"}, True)


def test_the_review_example_merges_two_facts_and_keeps_the_anchor(tools):
    about = {"domain": ["billing/refunds"], "entities": ["billing/refunds.py"]}
    answer = tools.example("knomit-review", "knomit_review", **about)
    started = tools.call("knomit_review")

    answer |= {"session_id": started["session_id"], "item_id": started["item"]["id"]}
    tools.call("knomit_review", **answer)

    merged = json.loads(answer["response"])["merges"][0]["merged"]
    (fact,) = tools.call("knomit_query", sort="recent")["facts"]
    assert (fact["title"], fact["frontmatter"]["refs"]) == (merged["title"], merged["refs"])


def test_the_hypothesize_example_moves_past_a_synthesis_fact(tools):
    path = tools.learn(topic="architecture", category="flows", type="synthesis")
    started = tools.call("knomit_hypothesize")
    answer = tools.example("knomit-hypothesize", "knomit_hypothesize")

    answer |= {"session_id": started["session_id"], "item_id": started["item"]["id"]}

    assert started["item"]["fact"]["path"] == path
    assert tools.call("knomit_hypothesize", **answer)["done"] is True
