"""`facts index`, and what search and `doctor` make of a model or a cache that is not right."""

import json
import shutil

import pytest

from tests.support.hub import ModelHub

WEIGHTS = "onnx/model_quantized.onnx"
BY_MEANING, BY_WORDS = "dollar prices", "cents"
CENTS = "Money is kept in whole cents"


@pytest.fixture(autouse=True)
def _one_fact(box):
    box.bind("--repo", "shop", "local")
    box.write(".knomit/kb/gotchas/cents.md", f"---\nentities: [cart.py]\n---\n# {CENTS}\n")


@pytest.fixture
def own_folder(box):
    return box.home / ".local" / "share" / "knomit-claude" / "model"


def search(box, words, **options):
    done = box.cli("facts", "search", words, "--json", **options)
    assert done.returncode == 0, done.stderr
    return [row["title"] for row in json.loads(done.stdout)], done.stderr


def diagnosis(box, **options):
    checks = json.loads(box.cli("doctor", "--json", **options).stdout)["checks"]
    [row] = [row for row in checks if row["name"] == "search"]
    return row["status"], f"{row['detail']} {row['fix']}"


def test_only_index_downloads_and_only_once(box, model_folder):
    with ModelHub(model_folder) as hub:
        env = hub.variables | {"HF_TOKEN": "hf_not_for_this"}
        titles, warning = search(box, BY_WORDS, env=env)
        assert (titles, diagnosis(box, env=env)[0], hub.requests) == ([CENTS], "note", [])
        assert "by words alone" in warning

        assert "1 newly embedded" in box.cli("facts", "index", env=env).stdout
        asked = list(hub.requests)
        assert "0 newly embedded" in box.cli("facts", "index", env=env).stdout

        assert search(box, BY_MEANING, env=env) == ([CENTS], "")
        assert diagnosis(box, env=env)[0] == "ok"
    assert hub.requests == asked
    assert all("/Xenova/all-MiniLM-L6-v2/resolve/" in path for _, path, _ in asked)
    assert "hf_not_for_this" not in str(asked)
    # That is where onnxruntime would queue its telemetry.
    assert not list(box.home.rglob("*onnxruntime*"))
    assert box.git("status", "--porcelain", "-uall").count("\n") == 1


def test_with_no_network_index_fails_and_says_what_to_do(box, model_folder, dead_address):
    done = box.cli("facts", "index", env={"HF_ENDPOINT": dead_address, "HF_HUB_OFFLINE": None})

    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "KNOMIT_MODEL_DIR" in done.stderr


def test_a_wrong_download_is_not_kept(box, model_folder, own_folder):
    with ModelHub(model_folder, alter=lambda data: data[::-1]) as hub:
        done = box.cli("facts", "index", env=hub.variables)

    assert (done.returncode, "wrong checksum" in done.stderr) == (1, True)
    assert list(own_folder.iterdir()) == []


@pytest.mark.parametrize("spoil", [lambda data: data[:9999], lambda data: data[::-1]])
def test_a_spoilt_model_is_named_and_fetched_again(box, model_folder, own_folder, spoil):
    shutil.copytree(model_folder, own_folder)
    (own_folder / WEIGHTS).write_bytes(spoil((own_folder / WEIGHTS).read_bytes()))

    titles, warning = search(box, BY_WORDS)

    assert (titles, "is damaged" in warning) == ([CENTS], True)
    status, words = diagnosis(box)
    assert (status, "knomit-hooks facts index" in words) == ("warning", True)
    with ModelHub(model_folder) as hub:
        assert box.cli("facts", "index", env=hub.variables).returncode == 0
    assert search(box, BY_MEANING) == ([CENTS], "")


def test_a_chosen_folder_is_never_filled(box, model_folder):
    (chosen := box.home / "models").mkdir()
    with ModelHub(model_folder) as hub:
        env = hub.variables | {"KNOMIT_MODEL_DIR": "~/models"}
        done = box.cli("facts", "index", env=env)
        assert (done.returncode, "KNOMIT_MODEL_DIR" in done.stderr) == (1, True)

        for name in (WEIGHTS, "tokenizer.json"):
            shutil.copy(model_folder / name, chosen)

        assert box.cli("facts", "index", env=env).returncode == 0
    assert hub.requests == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"not a database" * 99,
        lambda data: data[:5000],
        lambda data: data[:8000] + b"one flip" + data[8008:],
    ],
)
def test_a_damaged_cache_is_named_and_made_again(box, with_model, spoil):
    box.cli("facts", "index")
    [cache] = box.state.glob("vectors/*/vectors.sqlite")
    cache.write_bytes(spoil(cache.read_bytes()))

    status, words = diagnosis(box)
    titles, warning = search(box, BY_MEANING)

    assert (status, "knomit-hooks facts index" in words) == ("warning", True)
    assert (titles, "cache was damaged" in warning) == ([CENTS], True)
    assert search(box, BY_MEANING) == ([CENTS], "")


def test_where_no_vector_can_be_kept_search_still_goes_by_meaning(box, with_model):
    env = {"XDG_STATE_HOME": box.write("a-file", "")}

    titles, warning = search(box, BY_MEANING, env=env)

    assert (titles, "cannot keep vectors" in warning) == ([CENTS], True)
    assert box.cli("facts", "index", env=env).returncode == 1


def test_worktrees_share_their_vectors(box, with_model):
    box.commit()
    box.cli("facts", "index")
    box.git("worktree", "add", "-q", box.home / "other")

    assert "0 newly embedded" in box.cli("facts", "index", cwd=box.home / "other").stdout


def test_without_the_extra_search_is_by_words(box):
    (box.root / "sitecustomize.py").write_text("import sys\nsys.modules['onnxruntime'] = None\n")
    env = {"PYTHONPATH": box.root}

    assert search(box, BY_WORDS, env=env) == ([CENTS], "")
    assert "knomit-claude[semantic]" in diagnosis(box, env=env)[1]
    assert "knomit-claude[semantic]" in box.cli("facts", "index", env=env).stderr


def test_neither_a_hook_nor_the_handshake_loads_the_model(box, with_model):
    box.cli("facts", "index")
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    edit = {"tool_name": "Write", "tool_input": {"file_path": box.write("cart.py", "")}}
    hello = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}\n'

    runs = [box.hook("session-start", {}, env=env), box.hook("post-edit", edit, env=env)]
    runs.append(box.run("knomit-bridge", "--repo", "shop", "local", stdin=hello, env=env))

    for done in runs:
        assert done.stdout
        assert "knomit_hooks.stores" in done.stderr
        assert "meaning" not in done.stderr


def test_a_project_on_a_server_has_nothing_to_index(box, kb):
    done = box.cli("facts", "index")

    assert (done.returncode, "Nothing to do" in done.stdout) == (0, True)
