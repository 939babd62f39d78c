"""`copier copy`, with the newest Copier and with the oldest that we claim."""

from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    ANSWERS,
    BLOCK,
    CLAUDE_MD,
    COMMAND,
    COMPANIONS,
    HOOKS,
    MCP,
    SETTINGS,
    SKILL,
    TEMPLATE,
    THEIRS,
    contents,
    entry,
    on_both_copiers,
    parsed,
    servers,
    write_all,
)

pytestmark = on_both_copiers

DEFAULT_MCP_JSON = """\
{
  "mcpServers": {
    "knomit-repo-shop": {
      "command": "knomit-bridge",
      "args": ["--repo", "shop", "local"]
    }
  }
}
"""


def files_in(folder):
    return {name: data for name, (_, data) in snapshot(folder).items() if data is not None}


def test_a_new_project_gets_what_init_gives_it(box, cli, copier, releases):
    done = copier("copy", "--defaults", "-r", releases.first, releases.source, ".")
    cli("init", "--server=local", box.root / "shop")

    ours, stock = files_in(box.root / "shop"), files_in(box.project)
    skills = {str(path.relative_to(TEMPLATE)) for path in TEMPLATE.rglob("SKILL.md")}
    assert len(skills) == 10
    assert stock.keys() == {MCP, SETTINGS, CLAUDE_MD, COMMAND, ANSWERS, *skills}
    assert stock[MCP].decode() == DEFAULT_MCP_JSON
    assert stock[CLAUDE_MD].decode() == BLOCK
    assert parsed(box, SETTINGS) == {"hooks": HOOKS}
    assert ours.pop(".claude/settings.local.json") == stock[SETTINGS]
    assert b"/settings.local.json" in ours.pop(".claude/.gitignore")
    for files in (ours, stock):
        files[ANSWERS] = files[ANSWERS].partition(b"\nrepo: shop\n")[1:]
    assert stock == ours
    assert '"knomit-repo-shop". Its default answer is no' in done.stderr
    assert "`knomit-hooks merge`, so that the hooks also run" in done.stderr


def test_existing_files_get_companions_even_with_overwrite(box, copier, releases):
    # Wildcards in the path must not hide the files from the template.
    box.project = box.home / "x[1]*"
    write_all(
        box, THEIRS | {COMMAND: "Mine.", ".claude/skills/deploy/SKILL.md": "Mine.", SKILL: ""}
    )
    kept = contents(box, [*THEIRS, COMMAND, ".claude/skills/deploy/SKILL.md"])
    answers = ("-d", "lens=007", "-d", "server=https://kb.example.com", "-d", "bridge=kb")

    done = copier("copy", "--overwrite", *answers, "-r", releases.first, releases.source, ".")

    assert contents(box, kept) == kept
    assert box.read(SKILL) == (TEMPLATE / SKILL).read_text()
    assert servers(box, COMPANIONS[MCP]) == {
        "knomit-lens-007": entry("--lens", "007", "https://kb.example.com", command="kb")
    }
    assert parsed(box, COMPANIONS[SETTINGS]) == {"hooks": HOOKS}
    assert box.read(COMPANIONS[CLAUDE_MD]) == BLOCK
    for words in ("knomit-hooks merge", "own /octopus:review-proposals", *COMPANIONS.values()):
        assert words in done.stderr


def test_a_dangling_link_counts_as_a_file_of_the_users(box, copier, releases):
    (box.project / CLAUDE_MD).symlink_to("AGENTS.md")

    copier("copy", "--defaults", releases.source, ".")

    assert (box.project / CLAUDE_MD).is_symlink()
    assert not (box.project / "AGENTS.md").exists()
    assert box.read(COMPANIONS[CLAUDE_MD]) == releases.new_block


def test_a_bad_answer_writes_no_file(box, copier, releases):
    box.project = box.home / "My.App"
    box.project.mkdir()

    unnamed = copier("copy", "--defaults", "-d", "server=auto", releases.source, ".", code=1)
    both = copier("copy", "-d", "repo=a", "-d", "lens=b", releases.source, ".", code=1)

    assert 'named after the directory, "My.App"' in unnamed.stderr
    assert "`-d repo=my-app`" in unnamed.stderr
    assert "never both" in both.stderr
    assert snapshot(box.project) == {}


def test_another_templates_answers_file_is_refused_with_the_remedy(box, copier, releases):
    box.write(ANSWERS, "_src_path: gh:acme/python\nrepo: theirs\n")
    before = snapshot(box.project)

    refused = copier("copy", "--defaults", "--overwrite", releases.source, ".", code=1)
    assert "`-a .copier-answers.knomit.yml`" in refused.stderr
    assert snapshot(box.project) == before

    copier("copy", "--defaults", "-a", ".copier-answers.knomit.yml", releases.source, ".")
    assert snapshot(box.project)[ANSWERS] == before[ANSWERS]
    assert list(servers(box)) == ["knomit-repo-shop"]
