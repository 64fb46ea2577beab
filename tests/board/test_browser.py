"""The board's first page in a real browser."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from board import running
from board.running import MARKUP, press
from support import merging, world


def test_news_arrives_without_touching_what_the_person_is_doing(repo, agents, board, page):
    name = f"{MARKUP}.py"
    world.commit(repo, {name: merging.APP})
    page.goto(board.url)
    expect(page.get_by_text("Nothing is running in repo")).to_be_visible()
    assert board.token not in page.url

    merging.workspace(repo, "spike", {name: merging.greeting(MARKUP)})
    auth = agents.start(repo, "auth", "--worktree")
    world.commit(auth["path"], {name: merging.greeting("hi")})
    press(page, "Look again")
    page.locator("#rows tr", has_text="spike").get_by_role("link", name="1 conflict").click()
    hunk = page.locator(".hunk pre", has_text=MARKUP)
    expect(hunk).to_be_visible()

    press(page, "Message auth")
    page.keyboard.type("Leave ")
    world.run("pcc-review", "request", "--what", MARKUP, "--link", "http://127.0.0.1:1/")
    expect(page).to_have_title("(2) repo · pcc")
    page.keyboard.type("it")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Sent to auth.")).to_be_visible()
    assert merging.notices(repo, "message")[0]["text"] == "Leave it"

    world.run("pcc-claim", "add", name, cwd=auth["path"])
    agents.start(repo, "newcomer")
    expect(page.locator("#claims")).to_contain_text(name)
    expect(page.locator("#rows")).to_contain_text("newcomer")
    expect(page.get_by_label("Message auth", exact=True)).to_be_focused()
    expect(hunk).to_be_visible()
    assert page.locator("main img").count() == 0

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    colour = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(colour)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(colour) != light
    press(page, "Switch between light and dark")
    assert page.evaluate(colour) == light

    press(page, "Discard spike")
    press(page, "Discard")
    expect(page.locator("#rows")).not_to_contain_text("spike")
    press(page, "Undo")
    page.get_by_role("link", name="spike", exact=True).click()
    page.wait_for_load_state()
    expect(page.locator(".diff .add")).to_contain_text(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    press(page, "Land spike")
    press(page, "Land")
    expect(page.get_by_role("alert")).to_contain_text("land.test")
    page.get_by_role("checkbox", name="Without running").check()
    press(page, "Land")
    expect(page.get_by_text("spike landed on main.")).to_be_visible()
    assert MARKUP in (repo / name).read_text()

    page.goto(board.address)
    board.process.terminate()
    expect(page.locator("#connection")).to_have_text("offline")
    with running.Board(repo, "--no-open", f"--port={urlsplit(board.url).port}"):
        expect(page.locator("#connection")).to_have_text("live")


@pytest.mark.heavy
def test_a_tasks_log_streams_until_it_is_stopped(repo, board, page):
    world.needs("bwrap")
    native = {"SANDBOX_PROVIDER": "native", "PCC_NATIVE_ISOLATION": "bubblewrap"}
    command = f"echo '{MARKUP}'; echo 1 > work.txt; sleep 600"
    page.goto(board.url)
    world.run("pcc-task", "run", "--detach", "--task", "Slow", "--command", command, env=native)
    try:
        page.locator(".task summary").click()
        expect(page.locator(".log .agent")).to_contain_text(MARKUP)
        lines = page.locator(".log div").count()
        press(page, "Stop slow")
        press(page, "Stop")
        expect(page.locator(".task .state")).to_have_text("killed")
        expect(page.locator(".log div").nth(lines)).to_be_visible()
        expect(page.locator(".card")).to_contain_text("it is held because")
    finally:
        world.run("pcc-task", "kill", "--all", "--force", status=None)
