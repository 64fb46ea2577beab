"""The pages in a real Chromium."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from board import running
from review.samples import PICTURE
from support import merging, world
from support.model import Model, tool

MARKUP = "<img src=x onerror=alert(1)>"
PASTE = """([bytes, name, type]) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([new Uint8Array(bytes)], name, { type }));
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true });
  document.activeElement.dispatchEvent(event);
}"""
# A poll that goes through the browser's cache locks the page's entry, and a reload waits 20 s.
NOTE_POLLS = """{
  const real = fetch;
  window.fetch = (url, options) => {
    if (options?.headers?.["X-Board-Version"]) window.poll = { cache: options.cache };
    return real(url, options);
  };
}"""
RECORD = """async () => {
  const canvas = document.createElement("canvas");
  const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm" });
  const paint = setInterval(() => canvas.getContext("2d").fillRect(0, 0, 9, 9), 20);
  const chunks = [];
  await new Promise((done) => {
    recorder.ondataavailable = ({ data }) => data.size && chunks.push(data) > 3 && done();
    recorder.start(50);
  });
  recorder.stop();
  clearInterval(paint);
  return [...new Uint8Array(await new Blob(chunks).arrayBuffer())];
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("browser")))
        for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
            patch.delenv(name, raising=False)
        with running.chromium() as started:
            patch.undo()
            yield started


@pytest.fixture
def page(browser):
    """It must meet no fault in a script, and ask nothing of another host."""
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        faults, hosts = [], set()
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda said: "Security Policy" in said.text and faults.append(said))
        context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield context.new_page()
        assert (faults, hosts - {None}) == ([], {"127.0.0.1"})


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


@pytest.mark.heavy
def test_claude_code_asks_for_a_review_and_is_resumed_with_the_answer(repo, board, page):
    prefix = "mcp__plugin_pcc_parallel-cc__"
    script = (
        tool("Write", file_path=str(repo / "page.css"), content="a {\n  color: mauve;\n}\n"),
        tool(prefix + "sandbox_review", what="Try the page", waitSec=0),
        "Asked.",
        lambda _: tool(prefix + "sandbox_report", reportId=review_id),
        "Fixed.",
    )
    page.goto(board.url)
    with Model(*script) as model:

        def task(*words):
            return world.records("pcc-task", *words, env=model.environment())[0]

        try:
            start = ("start", "--cli", world.needs_npm("claude"), "--name", "web", "--wait")
            first = task(*start, "--prompt", "Build the page")
            assert (first["state"], first["summary"]) == ("idle", "Asked.")
            (review_id,) = first["open_reviews"]

            page.get_by_role("link", name="Review", exact=True).click()
            page.wait_for_load_state()
            page.get_by_label("Comment on line 2").click()
            page.keyboard.type("No such colour")
            page.get_by_label("Your report").fill("The link is invisible")
            page.evaluate(PASTE, [list(PICTURE), "image.png", "image/png"])
            page.get_by_label("Ask for changes").check()
            press(page, "Submit")
            expect(page.locator("[aria-current=step]")).to_have_text("read")
            expect(page.locator(".report img")).to_have_js_property("naturalWidth", 16)

            second = task("status", "web", "--wait")
            assert (second["summary"], second["pending_reports"]) == ("Fixed.", [])
            assert second["conversation_id"] == first["conversation_id"]
            for words in ("Build the page", "The link is invisible", "No such colour"):
                assert words in model.heard
            assert '"media_type": "image/png"' in model.heard
            assert "iVBORw0KGgo" in model.heard

            page.goto(board.address)
            page.locator("[data-action=prompt]").click()
            page.keyboard.type("Now the footer")
            press(page, "Send")
            world.eventually(lambda: "Now the footer" in model.heard)
            press(page, "Stop web")
            press(page, "Stop")
            expect(page.get_by_text("web is stopped.")).to_be_visible()
            assert task("status", "web")["state"] == "stopped"
        finally:
            world.run("pcc-task", "stop", "web", status=None)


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
    page.get_by_label("auth and spike: 1 file").click()
    hunk = page.locator(".hunk pre", has_text=MARKUP)
    expect(hunk).to_be_visible()

    press(page, "Message auth")
    page.keyboard.type("Leave ")
    world.run("pcc-review", "request", "--what", MARKUP, "--link", "http://127.0.0.1:1/")
    expect(page).to_have_title("(1) repo · pcc")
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


def test_a_review_of_another_repository_is_answered_by_keyboard(scratch, agents, board, page):
    other = world.make_repo(scratch / "other", {"a.txt": "old\n"})
    agents.start(other, "there")
    world.write(other, {"a.txt": "new \u202e{\n"})
    (review,) = world.records("pcc-review", "request", "--what", "Look", cwd=other)
    page.goto(review["url"])
    page.get_by_label("The token").fill(board.url)
    page.keyboard.press("Enter")

    expect(page.locator("tr.add")).to_contain_text("new ⟨U+202E⟩{")
    page.wait_for_load_state()  # The diff shows before its script has come.
    page.get_by_label("Comment on removed line 1").press("Enter")
    page.keyboard.type("--")
    for key in ("Escape", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("Why?")
    page.get_by_label("Your report").fill("x" * 50_001)
    page.add_init_script(NOTE_POLLS)
    page.reload()
    assert world.eventually(lambda: page.evaluate("window.poll"))["cache"] == "no-store"
    page.get_by_label("Your report").press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("over 50,000 characters")

    page.get_by_label("Your report").fill(MARKUP)
    script = b"<script>document.title = 'ran'</script>"
    page.evaluate(PASTE, [list(script), "../../page.html", "text/html"])
    page.evaluate(PASTE, [page.evaluate(RECORD), "run.webm", "video/webm"])
    expect(page.locator("video")).to_have_js_property("readyState", 4)
    press(page, "Note this moment")
    page.get_by_label("What is wrong here?").fill("It")
    page.keyboard.press("Enter")
    page.keyboard.type(" flickers")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".report")).to_contain_text(MARKUP)
    expect(page.locator("[aria-current=step]")).to_have_text("submitted")

    (report,) = world.records("pcc-review", "wait", review["id"])
    expect(page.locator("[aria-current=step]")).to_have_text("delivered")
    comments = [(c["path"], c["line"], c["side"], c["text"]) for c in report["comments"]]
    assert comments == [("a.txt", 1, "old", "--"), ("a.txt", 1, "new", "Why?")]
    html, recording, frame = report["attachments"]
    assert (html["name"], Path(html["path"]).read_bytes()) == ("page.html", script)
    assert (recording["kind"], frame["note"]) == ("recording", "It flickers")
    assert sorted(os.listdir(scratch / "pcc/board")) == ["token", "url"]
    page.goto(html["url"])
    expect(page.locator("body")).to_have_text(script.decode())

    (withdrawn,) = world.records("pcc-review", "request", "--what", "Look again")
    page.goto(withdrawn["url"])
    page.get_by_label("Your report").fill(MARKUP)
    world.run("pcc-review", "cancel", withdrawn["id"])
    page.reload()
    expect(page.locator(".report")).to_have_text(f"Not sent{MARKUP}")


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
        expect(page.locator(".card")).to_contain_text("slow is held back")
    finally:
        world.run("pcc-task", "kill", "--all", "--force", status=None)
