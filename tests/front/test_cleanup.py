from pcc_front.verbs import cleanup
from support import world


def test_cleanup_leaves_out_no_tool_that_has_the_verb():
    verbs = world.ROOT.glob("packages/pcc_*/verbs/cleanup.py")
    tools = {verb.parts[-3].removeprefix("pcc_") for verb in verbs}
    assert tools == {"front", "session", *cleanup._OTHERS}
