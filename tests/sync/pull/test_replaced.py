import os
import shutil

from support import world


def test_what_a_pull_replaces_or_deletes_is_kept_for_a_week(scratch):
    world.write(
        scratch, {"near/edited": "only copy", "near/new": "also", "pcc/sync/replaced/1/x": ""}
    )
    os.utime(scratch / "pcc/sync/replaced/1", (1, 1))
    world.run("pcc-sync", "push", "near", "far")
    shutil.rmtree("far")
    world.write(scratch, {"far/edited": "from a fresh clone"})
    world.run("pcc-sync", "pull", "--delete", "far", "near")
    assert [file.read_text() for file in (scratch / "near").iterdir()] == ["from a fresh clone"]
    kept = (file for file in (scratch / "pcc/sync/replaced").rglob("*") if file.is_file())
    assert {file.name: file.read_text() for file in kept} == {"edited": "only copy", "new": "also"}
