"""The source that the answers file records, which is where a teammate's Copier will look."""

from pathlib import Path

import pytest

from knomit_hooks.install.origin import Origin, as_copier_source, origin_of_tree
from tests.support.scaffold import ANSWERS, on_both_copiers, replace_in, run_from

URL = "https://git.example.com/acme/knomit-claude.git"
WITH_LOGIN = URL.replace("//", "//ann:hunter2@")


@pytest.mark.parametrize(
    ("url", "source"),
    [
        (URL, URL),
        (WITH_LOGIN, URL),
        (URL.replace("//", "//hunter2@") + "?token=hunter2", URL),
        ("https://ann:p@ss@example.com/a@b/kc.git", "https://example.com/a@b/kc.git"),
        ("https://example.com/kc", "git+https://example.com/kc"),
        ("ssh://git:hunter2@example.com:2222/kc", "git+ssh://git@example.com:2222/kc"),
        ("git@example.com:acme/kc", "git@example.com:acme/kc"),
        ("work:acme/kc", "git+work:acme/kc"),
        ("file:///srv/my%20kc", "/srv/my kc"),
        ("../kc", "/srv/kc"),
    ],
)
def test_a_url_is_spelt_for_copier_and_without_credentials(url, source):
    assert as_copier_source(url, Path("/srv/clone")) == source
    assert Origin(source).is_local == source.startswith("/")


def test_a_clone_records_where_it_was_cloned_from(box, releases):
    clone = box.root / "clone"
    box.git("clone", "-q", releases.source, clone)
    box.git("remote", "set-url", "origin", WITH_LOGIN, cwd=clone)

    assert run_from(clone, box, "init").returncode == 0

    assert f"_commit: {releases.second}\n_src_path: {URL}\n" in box.read(ANSWERS)


def test_a_folder_inside_someone_elses_repository_has_no_origin(box):
    box.commit()

    assert origin_of_tree(box.write("vendor/copier.yml", "").parent) == Origin()


def test_the_teams_url_does_not_give_way_to_a_local_path(box, releases):
    run_from(releases.old, box, "init")
    replace_in(box.project / ANSWERS, f"_src_path: {releases.source}", f"_src_path: {URL}")

    run_from(releases.source, box, "update")

    assert f"_commit: {releases.second}\n_src_path: {URL}\n" in box.read(ANSWERS)


@on_both_copiers
def test_stock_copier_records_no_credentials(box, copier, releases):
    # git reads the local repository in the URL's place, so nothing leaves this machine.
    for url in (URL, WITH_LOGIN):
        box.git("config", "--global", "--add", f"url.{releases.source}.insteadOf", url)

    copier("copy", "--defaults", WITH_LOGIN, ".")

    assert f"_src_path: {URL}\n" in box.read(ANSWERS)


def test_stock_copier_records_a_relative_source_so_that_an_update_finds_it(box, copier, releases):
    copier("copy", "--defaults", releases.source.name, box.project, cwd=releases.source.parent)

    assert f"_src_path: {releases.source}\n" in box.read(ANSWERS)
