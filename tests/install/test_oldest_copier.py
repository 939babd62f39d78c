"""The oldest Copier that we claim, which `make test` unpacks beside the newest."""

import re

from tests.support.sandbox import REPOSITORY
from tests.support.scaffold import OLDEST_COPIER, entry, servers

OLDEST = {"PYTHONPATH": OLDEST_COPIER}


def test_the_template_the_package_and_the_tests_agree_on_it(box):
    version = box.run("copier", "--version", env=OLDEST).stdout.split()[-1]

    assert f'_min_copier_version: "{version}"' in (REPOSITORY / "copier.yml").read_text()
    assert re.findall(r'"copier>=(.*)"', (REPOSITORY / "pyproject.toml").read_text()) == [version]


def test_init_renders_and_refuses_with_it(box):
    refused = box.cli("init", "--lens=Work", env=OLDEST)
    assert refused.returncode == 2
    assert refused.stderr.startswith('knomit-hooks: "Work" cannot name a lens')

    assert box.cli("init", "--lens=work", env=OLDEST).returncode == 0
    assert servers(box) == {"knomit-lens-work": entry("--lens", "work")}
