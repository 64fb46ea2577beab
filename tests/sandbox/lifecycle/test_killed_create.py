"""A `create` that is killed leaves nothing behind."""

import os
import signal
import sys

import pytest

from support import boxes, podman, world

KILLED_AT = """
import os, sys, types
from pcc_sandbox.__main__ import main
from pcc_sandbox.providers import docker, native
# A copy, so that only the provider's own call is cut off.
native.processes = types.SimpleNamespace(**vars(native.processes))
{function} = lambda *_: os.kill(os.getpid(), 9)
sys.argv[1:] = ["create", "--no-network"]
main()
"""


def killed_create(function):
    script = KILLED_AT.format(function=function)
    world.run(sys.executable, "-c", script, status=-signal.SIGKILL)


@pytest.mark.parametrize("function", ["_start", "processes.identify", "pipes.PipeChannel"])
def test_a_native_box_goes_with_the_next_list(native, scratch, function):
    killed_create(f"native.{function}")
    assert len(os.listdir(scratch / "pcc/boxes")) == 1

    assert boxes.ask("list") == []
    assert os.listdir(scratch / "pcc/boxes") == []


def test_a_container_goes_with_the_next_list():
    import docker

    with podman.engine() as variables, boxes.using(variables | {"SANDBOX_PROVIDER": "docker"}):
        killed_create("docker._set_up")
        with docker.APIClient(os.environ["DOCKER_HOST"], version="auto") as api:
            assert len(api.containers(all=True)) == 1
            assert boxes.ask("list") == []
            assert api.containers(all=True) == []
