"""Wheels made again from the test environment, so that a real pip needs no index."""

import os
import zipfile
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.sandbox import BIN

_FROM_THE_INSTALLER = ("INSTALLER", "REQUESTED", "direct_url.json")


def fill_wheelhouse(folder, requirements):
    """Write a wheel for each of `requirements`, and for all that they require."""
    waiting, done = list(requirements), set()
    while waiting:
        requirement = Requirement(waiting.pop())
        name = canonicalize_name(requirement.name)
        applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if applies and name not in done:
            done.add(name)
            distribution = metadata.distribution(name)
            _repack(distribution, folder / _wheel_name(name, distribution))
            waiting += distribution.requires or []


def go_offline(box, wheelhouse):
    """Take the test environment off the PATH of `box`, and give its pip only `wheelhouse`."""
    box.env["PATH"] = box.env["PATH"].replace(f"{BIN}{os.pathsep}", "")
    box.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheelhouse, "PIP_CONFIG_FILE": os.devnull}


def _wheel_name(name, distribution):
    tag = distribution.read_text("WHEEL").rpartition("Tag: ")[2].split()[0]
    return f"{name.replace('-', '_')}-{distribution.version}-{tag}.whl"


def _repack(distribution, path):
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as wheel:
        for file in distribution.files:
            is_generated = file.parts[0] == ".." or file.suffix == ".pyc"
            if not is_generated and file.name not in _FROM_THE_INSTALLER:
                wheel.write(file.locate(), file.as_posix())
