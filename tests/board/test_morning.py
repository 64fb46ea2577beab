"""What needs a person, and finding one's way, in a real browser at desktop and phone width."""

import json
import os
import re
import subprocess

import pytest
from playwright.sync_api import expect

from board.running import Board, fits, press
from front.terminal import Terminal
from review.test_supervisor import kill
from review.test_supervisor import model as model
from review.test_supervisor import start as start_supervised
from support import merging, world
from support.forge import Forge
from task import driving
from task.conftest import boxes as boxes
from task.repairing import shop


def card(page, text):
    return page.locator(".card", has_text=text)


def test_a_crowded_board_is_short_and_leads_to_each_thing(scratch, repo, agents, page, phone):
    world.commit(repo, {"src/app.py": merging.APP})
    with Forge(repo) as forge, Board(repo) as board:
        for number in range(7):
            merging.workspace(repo, f"quiet-{number}")
        merging.workspace(repo, "pulled", {"pulled": ""})
        world.run("pcc-merge", "pr", "pulled")
        forge.pulls[0]["checks"] = [
            {"__typename": "StatusContext", "context": "ci", "state": "FAILURE"}
        ]
        world.run("pcc-merge-watch", "poll", status=None)
        paths = [agents.start(repo, name, "--worktree")["path"] for name in ("x", "y", "z")]
        for path in paths:
            world.write(path, {"src/app.py": merging.APP + "\n"})
        page.goto(board.url)
        expect(page.locator("#radar")).to_contain_text("No conflicts.")
        expect(page.locator("#looked")).to_contain_text("looked")
        expect(page.get_by_text("Nobody is waiting for you.")).to_be_visible()
        expect(page.locator("tr", has_text="pulled")).to_contain_text("#1 failing")

        # These edits leave no sign: the agents have no hooks, and were dirty already.
        for path in paths:
            world.write(path, {"src/app.py": merging.greeting(os.path.basename(path))})
        phone.goto(board.address)
        expect(phone.locator("#conflicts summary")).to_have_text(
            [re.compile("app.py.*x, y, z", re.S)]
        )
        expect(phone.locator("#rows tbody th:visible a")).to_have_text(
            ["x", "y", "z", "quiet-0", "quiet-1", "quiet-2"]
        )
        phone.get_by_role("link", name="1 conflict").last.click()
        expect(phone.locator(".hunk").first).to_be_in_viewport()
        phone.get_by_role("navigation").get_by_role("link", name="1 needs you").click()
        expect(card(phone, "conflict in src/app.py")).to_be_in_viewport()
        assert fits(phone)
        page.get_by_label("x and z: 1 file").click()
        expect(page.locator(".hunk")).to_have_count(3)

        phone.get_by_role("searchbox").fill("QUIET-6")
        expect(phone.locator("#rows tbody th:visible")).to_have_text(["quiet-6"])
        press(phone, "Message quiet-6")
        phone.keyboard.type("Later")
        press(phone, "Send")
        expect(phone.locator(".toast")).to_contain_text("quiet-6: no agent is running there")
        press(page, "Discard pulled")
        press(page, "Discard")
        expect(phone.get_by_role("navigation")).to_contain_text("1 discarded")
        expect(phone.locator("#rows tbody th:visible")).to_have_text(["quiet-6"])
        phone.get_by_role("link", name="1 discarded").click()
        press(phone, "Restore pulled")
        press(phone, "Restore")
        expect(page.locator("tr", has_text="pulled")).to_contain_text("1 commit")
        press(phone, "Show all 11")
        expect(phone.locator("#rows tbody tr:visible")).to_have_count(11)

        other = world.make_repo(scratch / "other")
        world.run("pcc-review", "request", "--what", "Try the other one", cwd=other)
        expect(card(page, "Try the other one")).to_contain_text("in other")
        card(page, "Try the other one").get_by_role("link", name="Review").click()
        expect(page.get_by_role("button", name="Submit")).to_be_visible()


@pytest.mark.heavy
def test_a_plan_is_started_and_a_failed_landing_repaired(boxes, repo, board, page, phone):
    world.run("pcc", "config", "set", "--global", "budget.daily", "20")
    path = shop.in_conflict(repo)
    page.goto(board.url)
    phone.goto(board.address)

    def start(tab, name, command, after=""):
        press(tab, "Start a task")
        dialog = tab.get_by_role("dialog")
        dialog.get_by_label("What to do").fill(f"Do the {name} part")
        dialog.get_by_label("Test it and land it").uncheck()
        dialog.get_by_text("More choices").click()
        for label, text in {"Name": name, "After": after, "Budget": "2", "shell": command}.items():
            dialog.get_by_label(label).fill(text)
        assert fits(tab)
        press(dialog, "Start")
        expect(tab.get_by_text(f"{name} is queued.")).to_be_visible()

    start(page, "first", f"""{driving.GATE}; echo '{{"total_cost_usd": 0.25}}'; exit 3""")
    start(phone, "second", "touch second", after="first")
    expect(page.locator(".task", has_text="second")).to_contain_text("waits for first: working")
    first = driving.until_waiting("first")
    driving.open_gate(first)
    expect(card(page, "task skipped").get_by_role("button")).to_have_text("Retry")
    assert board.act("kill", subject=first.id)["message"] == "first had already ended: failed."
    card(phone, "task failed").get_by_role("link", name="Read its log").click()
    expect(phone.locator(".task[open] .log")).to_contain_text("waiting")
    expect(page.locator(".task[open]")).to_have_count(0)
    expect(page.locator(f"#task-{first.id}")).to_contain_text("$0.25 of $2.00")
    expect(page.locator(".budget")).to_contain_text("$0.25 of $20.00")
    expect(phone.locator("#totals")).to_contain_text("$0.25")

    failure = card(phone, "landing failed")
    for text in ("shop.py", str(path), "pcc task repair service --land"):
        expect(failure).to_contain_text(text)
    assert fits(phone)
    press(failure, "Repair service")
    dialog = phone.get_by_role("dialog")
    dialog.get_by_text("More choices").click()
    dialog.get_by_label("shell command").fill(shop.writing(shop.BOTH))
    press(dialog, "Repair")
    expect(dialog).to_have_count(0)
    expect(page.locator("#totals")).to_contain_text("1 landed 1 repaired")
    assert (repo / "shop.py").read_text() == shop.BOTH
    expect(failure).to_have_count(0)


def test_a_box_that_was_handed_over_has_one_whole_card(boxes, repo, agents, board, phone):
    agents.start(repo, "desk")
    world.run("pcc-sandbox", "create", "--name", "web")
    reason = "Sign in to the staging site. " * 10 + "Then say so."
    argv = ["pcc-sandbox", "takeover", "web", "--reason", reason]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as agent:
        try:
            phone.goto(board.url)
            what = phone.locator(".card .what")
            expect(what).to_have_text(f"desk needs you in this box: {reason}")
            assert what.evaluate("it => it.scrollHeight == it.clientHeight")
            with Terminal("pcc-sandbox", "shell", "web"):
                world.eventually(lambda: len(world.records("pcc-sandbox", "takeovers")) == 2)
                phone.reload()
                expect(phone.locator(".card")).to_contain_text(re.compile(r"waits until \d\d:\d\d"))
                press(phone, "Hand back web")
                phone.keyboard.type("Signed in\n")
                assert json.loads(agent.stdout.readlines()[-1])["note"] == "Signed in"
        finally:
            agent.terminate()
    expect(phone.get_by_text("Nobody is waiting for you.")).to_be_visible()


@pytest.mark.heavy
def test_a_supervised_agent_is_prompted_restarted_and_stopped(model, repo, page):
    supervisor = start_supervised("DO:nothing", "--wait")
    with Board(repo) as board:
        page.goto(board.url)
        # The row knows of its supervisor a moment after it is drawn.
        page.locator("[data-action=prompt]").click()
        page.keyboard.type("DO:more")
        press(page, "Send")
        expect(page.get_by_text("It is web's next prompt.")).to_be_visible()
        world.eventually(lambda: "DO:more" in model.prompts, 120)
        world.run("pcc-task", "status", "web", "--wait")

        kill(supervisor)
        page.set_viewport_size({"width": 360, "height": 700})
        press(card(page, "its supervisor was killed"), "Restart web")
        press(page, "Restart")
        expect(page.get_by_text("Nobody is waiting for you.")).to_be_visible()
        page.locator("[data-action=rest]").click()
        press(page, "Stop")
        expect(page.get_by_text("web is stopped.")).to_be_visible()
        assert world.records("pcc-task", "status", "web")[0]["state"] == "stopped"
