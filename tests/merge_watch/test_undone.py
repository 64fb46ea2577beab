import pytest

from pcc_common.state import store
from pcc_merge_watch import merges
from support.merging import land


def merge_news(scene, session):
    kinds = [event["kind"] for event in scene.inbox(session)]
    return [kind for kind in kinds if kind in ("branch_merged", "merge_undone")]


@pytest.mark.parametrize("polled_between", [True, False])
def test_an_undone_landing_is_retracted_and_made_again_it_is_a_merge_again(
    scene, agents, polled_between
):
    scene.workspace("auth", {"auth.txt": ""})
    agents.start(scene.repo, "boss")
    scene.subscribe("auth", "boss")
    land(scene.repo, "auth")
    assert scene.poll("branch", "how", "notified") == [("auth", "fast_forward", 1)]
    land(scene.repo, "--undo")
    assert merge_news(scene, "boss") == ["branch_merged", "merge_undone"]
    assert merges.select(store.connect(), "1") == []
    if polled_between:
        assert scene.poll() == []
        assert scene.subscribe("auth", "boss")["state"] == "waiting"
    land(scene.repo, "auth")
    assert (scene.poll(), scene.poll()) == ([("auth", "fast_forward")], [])
    assert merge_news(scene, "boss") == ["branch_merged"]
