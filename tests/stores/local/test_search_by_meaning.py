"""The score, with the real model and without, through the tools."""

import math
import struct
import time

import pytest

from knomit_hooks.facts.fact import Fact
from knomit_hooks.stores.api import PRUNE
from knomit_hooks.stores.local.meaning import vectors
from knomit_hooks.stores.local.meaning.encoder import Encoder
from tests.support.local import fact

CENTS = fact("Money is kept in whole cents", body="A float would round wrongly.")
LOGS = fact("Logs rotate nightly", body="Seven files are kept.", domain=["operations"])
REFUND = fact("Retrying a refund is safe", body="The gateway ignores a repeated key.")
CAR = fact("The automobile was purchased by a physician")
SAME_CAR = fact("A doctor bought the car")


def cosine(first, second):
    return sum(
        a * b for a, b in zip(*(struct.unpack("<384f", v) for v in (first, second)), strict=True)
    )


def scores(tools, text, **filters):
    return {
        row["title"]: row["score"] for row in tools.call("query", text=text, **filters)["facts"]
    }


def similar(tools, new):
    reply = tools.call("learn", moment_name="test", facts=[new])
    assert ("judge" in reply.get("about_similar", "")) == bool(reply["similar"])
    return [other["title"] for other in reply["similar"]]


def alike(tools, paths):
    return [sorted(group.paths) for group in tools.store.groups(paths) if group.type == PRUNE]


def pull(box, count):
    for number in range(count):
        box.write(f".knomit/kb/gotchas/{number}.md", f"# Warehouse {number} closes at noon\n")


def test_the_model_gives_the_cosines_that_its_makers_publish(with_model):
    texts = ("The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium.")
    lovely, sunny, stadium = map(Encoder().encode, texts)

    found = [cosine(lovely, other) for other in (lovely, sunny, stadium)]

    # Theirs are from 32-bit weights.
    assert found == pytest.approx([1, 0.666, 0.105], abs=0.03)


@pytest.mark.parametrize("text", ["", "word " * 50_000, "x" * 50_000, "\ud800\0[SEP]"], ids=len)
def test_any_text_has_a_vector(with_model, text):
    vector = Encoder().encode(text)

    assert cosine(vector, vector) == pytest.approx(1, abs=1e-4)


def test_the_score_is_the_cosine_and_a_share_of_bm25(tools, with_model):
    tools.learn(*(fact(f"Zone {n}", body="yak" if n < 4 else "emu") for n in range(60)))
    encode = Encoder().encode
    # All the facts are of one length, and four have the word once, in the body.
    idf = math.log(1 + (60 - 4 + 0.5) / (4 + 0.5))
    expected = cosine(encode("yak"), encode("Zone 0\nyak")) + 0.5 * idf / (10 + idf)

    assert scores(tools, "yak")["Zone 0"] == pytest.approx(100 * expected, abs=0.2)


def test_a_question_in_other_words_finds_its_fact_and_drops_none(tools, with_model):
    tools.learn(CENTS, LOGS, REFUND)

    found = scores(tools, "how do we represent dollar prices?")

    assert (next(iter(found)), len(found)) == (CENTS["title"], 3)
    assert list(scores(tools, "dollar prices", domain=["operations"])) == [LOGS["title"]]
    assert list(scores(tools, "nightly logs", sort="recent")) == [LOGS["title"]]


@pytest.mark.parametrize("least", [0.4, 40])
def test_min_similarity_is_a_fraction_or_a_score(tools, with_model, least):
    tools.learn(CENTS, LOGS, REFUND)

    assert list(scores(tools, "log rotation", min_similarity=least)) == [LOGS["title"]]
    assert scores(tools, "penguins", min_similarity=least) == {}


def test_by_words_the_score_is_not_relative_either(tools):
    tools.learn(CENTS, LOGS)

    close, loose = (scores(tools, q)[LOGS["title"]] for q in ("logs rotate", "logs of penguins"))

    assert 0 < loose < close < 100


def test_a_rewording_is_similar_and_is_reviewed_with_its_twin(tools, with_model):
    paths = tools.learn(CAR, CENTS, LOGS)

    assert similar(tools, REFUND) == []
    assert similar(tools, SAME_CAR) == [CAR["title"]]

    twin = tools.call("query", text=SAME_CAR["title"])["facts"][0]["file"]
    assert alike(tools, [*paths, twin]) == [sorted([paths[0], twin])]


def test_a_rewording_that_shares_hardly_a_word_is_similar(tools, with_model):
    old = fact(
        "Tenant isolation uses row-level security",
        body="Each transaction sets app.merchant_id and Postgres policies filter on it. Background "
        "jobs that forget to set it see empty tables rather than an error.",
    )
    new = fact(
        "The database separates merchants with RLS",
        body="A worker that does not declare which merchant it acts for gets no rows back, and no "
        "exception.",
    )
    tools.learn(old, CENTS, LOGS)

    assert similar(tools, new) == [old["title"]]


def test_by_words_a_contradiction_is_similar(tools):
    tools.learn(CENTS, LOGS)

    assert similar(tools, REFUND) == []
    opposite = fact("Never retry a refund", body="The gateway pays again, whatever the key.")
    assert similar(tools, opposite) == [REFUND["title"]]


def test_facts_are_not_alike_for_being_in_one_script(tools, with_model):
    titles = ("냉장 화물은 냉장 차량에만 배정한다", "알림톡 템플릿은 사전 승인이 필요하다")
    paths = tools.learn(*map(fact, titles))

    assert alike(tools, paths) == []
    assert similar(tools, fact("사용자 번호로 파티션을 나누지 않는다")) == []


def test_near_vectors_are_paired_among_more_than_one_cell_holds(model_folder):
    import numpy as np

    from knomit_hooks.stores.local.meaning.space import Space

    random = np.random.default_rng(1)
    points = np.tile(random.normal(size=(1000, 384)), (2, 1)) + random.normal(0, 0.5, (2000, 384))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    space = Space({id: point.astype("<f4").tobytes() for id, point in enumerate(points)})

    pairs = {frozenset(pair) for pair in space.neighbours(range(2000), 0.5)}

    assert pairs <= {frozenset((id, id + 1000)) for id in range(1000)}
    assert len(pairs) > 980


def test_a_saved_or_updated_fact_is_embedded_at_once(tools, with_model):
    [path] = tools.learn(CENTS)
    tools.update(path, title="Cats sleep all day")

    assert tools.store.embed() == (1, 0)


def test_a_few_pulled_facts_are_embedded_by_the_next_search(box, tools, with_model):
    pull(box, 5)
    box.write(".knomit/kb/gotchas/car.md", f"# {CAR['title']}\n")

    reply = tools.call("query", text="doctor's car")

    assert reply["facts"][0]["title"] == CAR["title"]
    assert "search_warnings" not in reply


def test_a_backlog_is_found_by_its_words_and_then_worked_off(box, tools, with_model, monkeypatch):
    tools.learn(fact("Warehouse doors are blue"), CENTS)
    pull(box, 120)
    tools.reopen()
    monkeypatch.setattr(vectors, "_URGENT", 0)

    reply = tools.call("query", text="warehouse 77 closes")

    assert reply["facts"][0]["title"] == "Warehouse 77 closes at noon"
    assert "120 facts still to be embedded" in reply["search_warnings"][0]
    give_up = time.monotonic() + 120
    while not tools.store.examine_search().is_whole:
        assert time.monotonic() < give_up
        time.sleep(0.2)
    assert "search_warnings" not in tools.call("query", text="warehouse")


def test_an_interrupted_embedding_goes_on_where_it_was(box, tools, with_model):
    pull(box, 70)

    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tools.store.embed(interrupt)
    tools.reopen()

    assert tools.store.embed() == (70, 6)


def test_an_unsaved_fact_can_be_compared(tools, with_model):
    tools.learn(CAR, CENTS)

    found = tools.store.similar(Fact("kb/gotchas/new.md", SAME_CAR["title"]))

    assert [other.title for other in found] == [CAR["title"]]


@pytest.mark.parametrize("count", [100, 130])
def test_pages_go_on_past_the_first_matches_and_repeat_none(box, tools, count):
    pull(box, count)

    pages = [tools.call("query", text="warehouse", limit=50)]
    while pages[-1]["has_more"]:
        pages.append(tools.call("query", cursor=pages[-1]["cursor"]))

    paths = [row["file"] for page in pages for row in page["facts"]]
    assert (len(paths), len(set(paths)), len(pages)) == (count, count, math.ceil(count / 50))
