"""`knomit-hooks report`, opened from its file in a real Chromium."""

import shlex

import pytest
from playwright.sync_api import expect

from knomit_hooks.facts.checks import read_checks
from tests.support.anchors import TOTAL, run_here
from tests.support.browser import NO_CHROMIUM, chromium, find_chromium
from tests.support.needs import need
from tests.support.sandbox import Sandbox
from tests.support.showcase import build_showcase
from tests.support.standin import Reply

pytestmark = pytest.mark.slow

REFUNDS = "Refunds after 30 days must go through store credit"
MARKUP = "</script><img src=x onerror=alert(1)> {{ 7 * 7 }}"


@pytest.fixture(scope="module")
def browser():
    need("" if find_chromium() else NO_CHROMIUM)
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def showcase(tmp_path_factory, dead_address):
    box = Sandbox(tmp_path_factory.mktemp("showcase"), dead_address)
    build_showcase(box)
    return page_of(box, "--since", "HEAD~5")


def page_of(box, *arguments):
    file = box.root / "report.html"
    code, _, err = run_here(box, "report", "--output", str(file), *arguments)
    assert code == 0, err
    return file


@pytest.fixture
def visit(browser):
    """Open a report. The test fails if the page asks for anything, or the browser complains."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page, surprises = context.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: surprises.append(what))
    page.on("request", lambda one: one.is_navigation_request() or surprises.append(one))

    def open(file, address=""):
        page.goto(file.as_uri() + address)
        return page

    yield open
    context.close()
    assert surprises == []


def test_what_needs_attention_comes_first_beside_the_folders_with_no_facts(visit, showcase):
    page = visit(showcase)
    expect(page.get_by_role("heading", level=1)).to_have_text("4 of 12 facts need attention")
    groups = page.get_by_role("region", name="Needs attention").locator(".badge")
    expect(groups).to_have_text(["Contradicted", "Rule broken", "Stale"])
    expect(page.get_by_role("region", name="This branch")).to_contain_text("Added: 1")
    expect(page.locator(".bare th")).to_have_text(
        ["shop/shipping/", "shop/search/", "web/checkout/"]
    )
    page.get_by_role("link", name="4 facts about shop/billing").click()
    expect(page.locator("#results a")).to_have_count(4)


def test_search_and_filters_combine_and_outlast_a_visit_to_a_fact(visit, showcase):
    page = visit(showcase, "#/facts")
    titles = page.locator("#results a")
    chosen = {"Area": "billing", "Topic": "gotchas", "Author": "dev", "State": "stale"}
    for (label, value), count in zip(chosen.items(), (4, 2, 2, 1), strict=True):
        page.get_by_label(label, exact=True).select_option(value)
        expect(titles).to_have_count(count)
    titles.click()
    expect(page.locator("del")).to_contain_text("age_in_days > 30")
    expect(page.locator("#fact")).to_contain_text("Write down what we learnt about billing")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text(REFUNDS)
    page.go_back()
    expect(titles).to_have_text([REFUNDS])
    page.get_by_role("searchbox").fill("webhook")
    expect(page.locator("#found")).to_have_text("0 of 12 facts")


def test_a_search_gives_titles_first_and_finds_the_rules(visit, showcase):
    page = visit(showcase)
    page.get_by_role("searchbox").fill("gateway")
    expect(page.locator("#results a")).to_contain_text(["The gateway can send", REFUNDS])
    page.get_by_role("searchbox").fill("rule")
    expect(page.locator("#results .evidence")).to_contain_text(["rule · conventions"] * 3)


def test_the_keyboard_alone_finds_a_fact_and_copies_its_command(visit, showcase):
    page = visit(showcase)
    page.keyboard.type("/FINANCE toolate\n")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=REFUNDS)).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#said")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").startswith("knomit-hooks facts confirm")
    page.go_back()
    expect(page.get_by_role("link", name=REFUNDS)).to_be_focused()


def test_it_fits_a_narrow_screen_and_follows_the_colour_scheme(visit, showcase):
    page = visit(showcase)
    page.set_viewport_size({"width": 320, "height": 600})
    for link in ("Facts 12", REFUNDS, "Overview"):
        page.get_by_role("link", name=link).first.click()
        page.wait_for_timeout(50)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
    for scheme, colour in (("dark", "rgb(15, 19, 25)"), ("light", "rgb(246, 247, 249)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", colour)


def test_either_store_gives_a_facts_checks_and_its_diff(visit, shop):
    path = shop.learn("total", TOTAL, checks=read_checks({"in": "cart.py", "contains": "net +"}))
    shop.edit("net + tax", "net - tax")
    page = visit(page_of(shop.box), f"#/fact/{path}")
    expect(page.locator("#fact .badge")).to_have_text(["Contradicted", "Fails"])
    expect(page.locator("ins")).to_contain_text("net - tax")


def test_a_servers_fact_has_its_history_unless_the_server_withholds_it(visit, served, kb, standin):
    path = served.learn("total", TOTAL)
    standin.repo(kb.repo).put(path, "gross total")
    page = visit(page_of(served.box), f"#/fact/{path}")
    expect(page.locator("ol li")).to_contain_text(["update: gross total", "learn: total"])
    standin.intercept = lambda seen: Reply(500, "") if seen.method == "POST" else None
    page_of(served.box)
    page.reload()
    expect(page.locator("ol li")).to_contain_text(["/knomit-why"])


def test_text_stays_text_and_secrets_and_the_queue_stay_out(visit, local):
    path, key = "kb/gotchas/shop/it's $(x) #1.md", "ghp_" + "aB3dE5" * 6
    body = f"{MARKUP}\n\n![a](http://127.0.0.1/a) [b](javascript:alert(1))\n\n|a|\n|-:|\n|b|"
    front = f"---\nrefs: ['{local.ref('tax.py:1')}']\n---\n"
    local.box.write(f".knomit/{path}", f"{front}# {MARKUP}\n\n{body}\n")
    local.box.write(".knomit/kb/gotchas/shop/bad.md", "---\ntype: [\n---\n# Bad\n")
    local.box.write(".octopus/proposals/private.json", '"a private lesson"')
    local.edit("0.2", f"fetch('{key}')", "tax.py")
    local.box.commit(f"{MARKUP} {key}")
    file = page_of(local.box)
    assert not any(words in file.read_text() for words in (key, "private lesson", ".octopus"))
    page = visit(file)
    expect(page.locator("#overview")).to_contain_text("shop/bad.md")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("#fact").get_by_text(MARKUP)).to_have_count(3)
    expect(page.locator("img, [href^=javascript]")).to_have_count(0)
    assert shlex.split(page.locator("#fact .command code").first.inner_text())[-1] == path


def test_an_empty_memory_with_no_commits_says_so_and_how_to_start(visit, box):
    box.bind("--repo", "shop", "local")
    page = visit(page_of(box))
    expect(page.get_by_role("region", name="How to start")).to_contain_text("/knomit-remember")
    expect(page.get_by_role("main")).to_contain_text("no commits")


def test_history_follows_a_move_and_a_shallow_clone_credits_nobody(visit, local):
    first, path = local.learn("total", TOTAL), "kb/gotchas/cart/total.md"
    local.box.commit("Learn it")
    (local.box.project / ".knomit/kb/gotchas/cart").mkdir()
    local.box.git("mv", f".knomit/{first}", f".knomit/{path}")
    local.box.git("commit", "-qm", "Move it", "--author", "ops <ops@example.com>")
    local.edit("Why.", "Because.", f".knomit/{path}")
    page = visit(page_of(local.box), f"#/fact/{path}")
    expect(page.locator("ol li")).to_contain_text(["Not committed", "Move it", "Learn it"])
    expect(page.locator("[href*=author]")).to_have_text(["dev", "ops"])
    local.clone("--depth=1")
    page_of(local.box)
    page.reload()
    expect(page.locator("ol li")).to_contain_text(["shallow clone"])
    expect(page.locator("[href*=author]")).to_have_count(0)
