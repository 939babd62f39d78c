"""A first index of more fact files than go into one transaction."""


def test_every_fact_is_indexed_once(box, facts):
    box.bind("--repo", "shop", "local")
    paths = [f"kb/gotchas/area{number % 7}/fact-{number}.md" for number in range(1050)]
    for path in paths:
        box.write(f".knomit/{path}", "# A fact\n")

    assert [row["fact"] for row in facts("list", "--json").json] == sorted(paths)
