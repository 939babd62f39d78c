"""The build hook: puts the template and the schemas in the wheel, and says where they came from."""

import dataclasses
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLE = "knomit_hooks/_bundle"
BUNDLED = ("copier.yml", "template", "schemas")


class BundleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        # An editable install reads all of it from the checkout.
        if version == "editable":
            return
        stamp = self._write_stamp()
        if self.target_name == "sdist":
            build_data["force_include"][str(stamp)] = stamp.name
            return
        for path in (stamp, *(Path(self.root, name) for name in BUNDLED)):
            build_data["force_include"][str(path)] = f"{BUNDLE}/{path.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _write_stamp(self) -> Path:
        sys.path.insert(0, self.root)
        from knomit_hooks.install.origin import STAMP, origin_of_tree

        stamp = Path(self._scratch.name, STAMP)
        stamp.write_text(json.dumps(dataclasses.asdict(origin_of_tree(Path(self.root)))))
        return stamp
