"""`land --box`: the work is set up and tested in a box, and nothing of it runs here."""

import os
from contextlib import contextmanager

import pytest

from support import boxes, podman, world
from support.merging import land, start_landing, statuses, workspace
from support.world import commit, git


@contextmanager
def provider_with_git(kind, scratch):
    if kind == "docker":
        with podman.engine(["git"]) as engine, boxes.using({"SANDBOX_PROVIDER": kind, **engine}):
            yield
    else:
        with boxes.provider(kind, scratch):
            yield


def open_boxes():
    return boxes.ask("list", status=None)


@pytest.mark.parametrize("kind", boxes.cases(["bubblewrap", "docker", "nomad"]))
def test_work_is_set_up_tested_and_regenerated_in_boxes(kind, repo, scratch):
    on_host = f"#!/bin/sh\ngrep -qs bad src/app && touch {scratch}/ran-here; true\n"
    files = {"src/app": "ok\n", "deps/a": "", "deps.list": "a\n", "hooks/post-checkout": on_host}
    world.write(repo, files | {".gitignore": "built\n"})
    (repo / "hooks/post-checkout").chmod(0o755)
    commit(repo, {})
    workspace(repo, "good", {"deps/b": "", "deps.list": "a\nb\n"})
    workspace(repo, "broken", {"src/app": "bad\n"})
    commit(repo, {"deps/c": "", "deps.list": "a\nc\n"})
    git(repo, "config", "core.hooksPath", "hooks")
    env = {
        "PCC_TASK_SETUP": "cp src/app built",
        "PCC_WORKTREE_POST_CREATE": f"touch {scratch}/ran-here",
        "PCC_LAND_REGENERATE": '{"deps.list": "test -z \\"$OURS\\" && ls deps >deps.list"}',
        "OURS": "of the host",
    }
    test = 'test -z "$OURS" && git diff --quiet HEAD && cat built && grep -q ok built || exit 125'
    with provider_with_git(kind, scratch):
        flags = ("--box", os.environ["SANDBOX_PROVIDER"], "--test", test)
        done = land(repo, *flags, "good", "broken", status=1, env=env)
        assert statuses(done) == [("good", "landed"), ("broken", "tests_failed")], str(done)
        assert done[1]["output"].endswith("bad")
        assert open_boxes() == []
    assert (repo / "deps.list").read_text() == "a\nb\nc\n"
    assert not (scratch / "ran-here").exists()


def test_a_box_that_is_lost_is_no_verdict_and_a_killed_land_leaves_none(repo, scratch):
    workspace(repo, "one", {"a": ""})
    flags = ("--box", "native", "--test", "echo started; sleep 600", "one")

    def box_of_run(number):
        def started():
            return [
                log for log in scratch.glob("pcc/logs/land/*/*.log") if "started" in log.read_text()
            ]

        world.eventually(lambda: len(started()) == number)
        return open_boxes()[-1]["id"]

    with boxes.provider("bubblewrap", scratch):
        with start_landing(repo, *flags) as landing:
            for number in (1, 2):
                boxes.ask("kill", box_of_run(number))
            [done] = world.checked_records(landing.stdout.read())
        assert (done["status"], done["code"]) == ("blocked", "no_verdict")

        with start_landing(repo, *flags) as landing:
            box_of_run(3)
            landing.kill()
        land(repo, "one")
        assert open_boxes() == []


@pytest.mark.parametrize(
    ("provider", "template", "said"),
    [("docker", "", "box of docker"), ("dokker", "", "dokker"), ("native", "none", "no template")],
)
def test_an_unusable_provider_is_refused_before_any_test(repo, scratch, provider, template, said):
    workspace(repo, "one", {"a": ""})
    command = ("pcc-merge", "land", "--box", provider, "--test", "true", "one")
    with boxes.provider("bubblewrap", scratch):
        done = world.run(*command, status=2, env={"PCC_LAND_TEMPLATE": template})
    assert said in done.stderr
    assert not list(scratch.glob("pcc/logs/land/*/*.log"))
