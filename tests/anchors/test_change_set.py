import os

from knomit_hooks.anchors.change_set import ChangeSet
from knomit_hooks.anchors.checked_files import StagedFiles


def test_a_file_that_was_only_touched_is_no_part_of_the_change(box):
    for name in ("touched.py", "edited.py", "old name.py", "deleted.py"):
        box.write(name, f"print({name!r})\n" * 5)
    box.write("logo.png", b"\0old")
    box.commit()
    box.git("mv", "old name.py", "new name.py")
    os.utime(box.project / "touched.py", (1, 1))
    box.write("edited.py", "print()\n")
    box.write("logo.png", b"\0new")
    box.write("untracked.py", "")
    (box.project / "deleted.py").unlink()
    index = (box.project / ".git" / "index").read_bytes()

    change = ChangeSet.since(StagedFiles(str(box.project)), "HEAD")

    assert change.renames == {"old name.py": "new name.py"}
    assert change.names == [
        *("deleted.py", "edited.py", "logo.png", "new name.py", "old name.py", "untracked.py")
    ]
    assert (box.project / ".git" / "index").read_bytes() == index
