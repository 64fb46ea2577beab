"""A review's page in a real browser."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from board.running import MARKUP, PASTE, RECORD, press
from review.samples import PICTURE
from support import world
from support.model import Model, tool

# A poll that goes through the browser's cache locks the page's entry, and a reload waits 20 s.
NOTE_POLLS = """{
  const real = fetch;
  window.fetch = (url, options) => {
    if (options?.headers?.["X-Board-Version"]) window.poll = { cache: options.cache };
    return real(url, options);
  };
}"""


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
    expect(page.locator("#report")).to_contain_text(MARKUP)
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
    expect(page.locator("#unsent .prose")).to_have_text(MARKUP)
