"""A command may outlast an SDK's default deadline, and a box its provider's default lifetime."""

import os
import time

import pytest

from support import boxes, e2b_service, world

SPEED = 100


@pytest.fixture
def service(scratch):
    boxes.needs_bubblewrap()
    with e2b_service.Service(scratch / "e2b", SPEED) as fast, boxes.using(fast.environment()):
        yield fast


def test_the_stand_in_enforces_both_clocks_on_a_client_that_takes_the_defaults(service):
    import e2b

    sandbox = e2b.Sandbox.create(timeout=3600)
    with pytest.raises(e2b.TimeoutException):
        sandbox.commands.run("sleep 600")
    sandbox = e2b.Sandbox.create()
    world.eventually(lambda: sandbox.sandbox_id not in service.sandboxes)


def test_a_long_command_finishes_in_a_box_that_outlives_the_default_lifetime(service, tool):
    box = tool.create()
    assert tool.sh(box, f"sleep {320 / SPEED}; echo done") == b"done\n"


@pytest.mark.skipif(not os.environ.get("PCC_TEST_SLOW"), reason="takes 90 s; set PCC_TEST_SLOW=1")
@pytest.mark.parametrize("kind", boxes.cases(boxes.KINDS))
def test_a_command_that_is_silent_for_ninety_real_seconds_finishes(kind, scratch, tool):
    with boxes.provider(kind, scratch):
        box, began = tool.create(*["--no-network"] * (kind == "docker")), time.time()
        assert tool.sh(box, "sleep 90; echo done") == b"done\n"
        assert time.time() - began >= 90
