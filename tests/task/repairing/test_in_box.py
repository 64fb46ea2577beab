"""Repairs of a task's work, which never run outside a box."""

import json

from support import world
from task import driving
from task.repairing import shop
from task.repairing.shop import repair, writing


def test_a_task_is_repaired_in_a_box_by_its_own_command_with_its_prompt(boxes, repo, scratch):
    world.commit(repo, shop.FILES)
    (scratch / "outside").touch()
    agent = f"""
        [ -n "$PCC_REPAIR" ] || {{ {writing(shop.SERVED)}; exit; }}
        [ ! -e {scratch}/outside ] && grep -q 'one coin more' && grep -q '^<<<<<<<' shop.py &&
        {writing(shop.BOTH)}
    """
    prompt = "Charge for service\n\nEach item costs one coin more."
    driving.run(agent, "--name", "service", "--keep-prompt", prompt=prompt)
    world.commit(repo, {"shop.py": shop.TAXED})
    test = "--test=grep -q '2 + 1' shop.py"
    failed = world.run("pcc-merge", "land", test, "service", status=1).stdout

    risky = f"{writing(shop.BOTH)}; echo 'make' >.envrc"
    (task,) = repair("-", "--command", risky, stdin=failed, status=1)
    assert "changes .envrc, which could run code on this machine" in task["reason"]
    repair("--restore", "service")

    (task,) = repair("service", "--land")
    assert (task["provider"], task["landing"]) == ("native", "landed")
    assert (repo / "shop.py").read_text() == shop.BOTH
    assert world.records("pcc-merge", "landings")[-1]["box"] == "native"
    assert [stored["how"] for stored in repair("--list")] == ["box", "box"]


def test_the_title_stands_in_for_a_prompt_and_an_excluded_file_is_not_quoted(boxes, repo):
    world.commit(repo, shop.FILES)
    prompt = "Charge for service\n\nEach item costs one coin more."
    task, _ = driving.run(writing(shop.SERVED), prompt=prompt)
    world.commit(repo, {"shop.py": shop.TAXED})
    shop.land(task["name"])

    (refused,) = repair("-", stdin=json.dumps(task), status=1)
    assert "--agent or --command" in refused["reason"]
    world.commit(repo, {".pccignore": "shop.py\n"})
    (refused,) = repair("--all", "--command", "cat", status=1)
    assert "shop.py, which is kept out of boxes" in refused["reason"]
    world.git(repo, "revert", "--no-edit", "HEAD")

    (done,) = repair("--all", "--command", f"cat; {writing(shop.BOTH)}")
    said = world.run("pcc-task", "logs", done["id"]).stdout.partition("What the work was for")[2]
    assert "Charge for service" in said.partition("Its commits")[0]
    assert "one coin more" not in said
