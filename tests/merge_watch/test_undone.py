import pytest

from support.merging import land


@pytest.mark.parametrize("polled_between", [True, False])
def test_a_landing_that_is_undone_and_made_again_is_a_merge_again(scene, agents, polled_between):
    scene.workspace("auth", {"auth.txt": ""})
    agents.start(scene.repo, "boss")
    scene.subscribe("auth", "boss")
    land(scene.repo, "auth")
    assert scene.poll() == [("auth", "fast_forward")]
    land(scene.repo, "--undo")
    if polled_between:
        assert scene.poll() == []
    assert scene.subscribe("auth", "boss")["state"] == "waiting"
    land(scene.repo, "auth")
    assert (scene.poll(), scene.poll()) == ([("auth", "fast_forward")], [])
    assert [event["kind"] for event in scene.inbox("boss")].count("branch_merged") == 2
