"""One box that is broken hides no other, and one provider that is broken stops no other."""

import json
import sqlite3

from support import boxes, e2b_service


def test_a_native_root_that_cannot_be_used_falls_back_and_leaves_nothing(native, tool, scratch):
    (scratch / "file").touch()
    env = {"NATIVE_SANDBOX_ROOT": str(scratch / "file/boxes")}
    assert "native.root" in tool.refusal("create", env=env, status=3)
    assert tool.ask("list", "--all") == []
    with e2b_service.Service(scratch / "e2b") as e2b, boxes.using(e2b.environment()):
        assert tool.create(env=env | {"PCC_PROVIDERS_FALLBACK": "e2b"})["provider"] == "e2b"
        tool.ask("kill", tool.ask("list")[0]["id"])


def test_a_box_that_cannot_be_asked_about_hides_no_other(native, tool, scratch):
    good = tool.create("--name", "good")
    (scratch / "loop").symlink_to("loop")
    with sqlite3.connect(scratch / "pcc/state.db") as db:
        db.row_factory = sqlite3.Row
        row = dict(db.execute("SELECT * FROM boxes").fetchone())
        folder = json.loads(row["place"])["handle"]["folder"]
        place = row["place"].replace(folder, str(scratch / "loop/box"))
        broken = row | {"id": "box-000000000000", "name": "broken", "place": place}
        db.execute("DELETE FROM boxes")
        for box in (broken, row):
            db.execute(f"INSERT INTO boxes VALUES ({', '.join('?' * len(box))})", [*box.values()])
    assert [box["name"] for box in tool.ask("list")] == ["broken", "good"]
    tool.ask("kill", good["id"])
    forgotten = tool.ask("cleanup", env={"PCC_SANDBOX_RETENTION": "0"}, status=3)
    assert [box["name"] for box in forgotten] == ["good"]
