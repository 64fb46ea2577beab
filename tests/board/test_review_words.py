"""A review loses no words, in a real browser at desktop and phone width."""

import http.client
import json
import os
from contextlib import closing
from urllib.parse import urlsplit

from playwright.sync_api import expect

from board.running import PASTE, RECORD, fits, press
from review.samples import PICTURE
from support import world

COPY = """async (bytes) => navigator.clipboard.write([new ClipboardItem({
  "text/plain": new Blob(["Pasted words"], { type: "text/plain" }),
  "image/png": new Blob([new Uint8Array(bytes)], { type: "image/png" }),
})])"""
HOLD_REQUESTS = """() => {
  const real = fetch;
  const released = new Promise((resolve) => (window.release = resolve));
  window.fetch = (...request) => released.then(() => real(...request));
}"""
LOSE_REPLIES = """{
  const real = fetch;
  window.fetch = (...request) => real(...request).then(() => Promise.reject(new TypeError()));
}"""
LINES = [f"line {number}\n" for number in range(1, 10)]


def ask(path):
    return world.records("pcc-review", "request", "--what", "Look", cwd=path)[0]


def comment(tab, file, line, text):
    lines = tab.locator(f'[data-path="{file}"]')
    lines.get_by_label(f"Comment on {line}", exact=True).click()
    tab.keyboard.type(text)


def remark_after(tab, code):
    return tab.locator(f"tr:has(td:text-is('{code}')) + .remark textarea")


def test_two_tabs_share_a_report_whose_comments_follow_their_lines(
    repo, agents, board, page, phone
):
    world.commit(repo, {"old.txt": "kept\ngone\n"})
    path = agents.start(repo, "auth", "--worktree")["path"]
    world.write(path, {"a.txt": "".join(LINES), "old.txt": "kept\n"})
    review = ask(path)
    page.goto(f"{review['url']}?token={board.token}")
    phone.goto(review["url"])
    comment(page, "a.txt", "line 5", "Five")
    comment(phone, "a.txt", "line 8", "Eight")
    comment(phone, "old.txt", "removed line 2", "Why gone?")
    expect(remark_after(page, "line 8")).to_have_value("Eight")
    phone.get_by_role("link", name="Your report").click()
    phone.keyboard.type("From the phone. ")
    expect(page.get_by_label("Your report")).to_have_value("From the phone. ")

    page.context.grant_permissions(["clipboard-write"])
    page.bring_to_front()
    page.get_by_label("Your report").press("End")
    page.evaluate(COPY, list(PICTURE))
    page.keyboard.press("ControlOrMeta+V")
    page.evaluate(PASTE, [page.evaluate(RECORD), "run.webm", "video/webm"])
    expect(page.locator("video")).to_have_js_property("readyState", 4)
    press(page, "Note this moment")
    page.get_by_label("What is wrong here?").fill("It flickers")
    large = {"name": "big.zip", "mimeType": "application/zip", "buffer": bytes((10 << 20) + 1)}
    page.get_by_label("Files to attach").set_input_files(large)
    expect(page.locator(".toast")).to_contain_text("big.zip is over 10 MiB")

    lines = ["new\n", "newer\n", *LINES[:7], "line eight\n", LINES[8]]
    world.write(path, {"a.txt": "".join(lines)})
    phone.reload()
    expect(remark_after(phone, "line 5")).to_have_value("Five")
    expect(phone.locator("#other-comments")).to_have_text("a.txt:8 outdatedline 8Remove")
    expect(phone.get_by_label("What is wrong here?")).to_have_value("It flickers")
    expect(phone.locator("#uploads img")).to_have_count(2)
    assert fits(phone)
    world.write(path, {"a.txt": "".join(["newest\n", *lines])})
    press(phone, "Submit")
    expect(page.locator(".toast", has_text="answered elsewhere")).to_be_in_viewport()
    for tab in (phone, page):
        expect(tab.locator("#report")).to_contain_text("outdatedline 8")
        expect(tab.locator("form, #unsent:visible")).to_have_count(0)

    (report,) = world.records("pcc-review", "report", review["id"])
    assert report["text"] == "From the phone. Pasted words"
    assert [(c["line"], c["side"], c["text"], c.get("outdated")) for c in report["comments"]] == [
        (8, "new", "Five", None),
        (2, "old", "Why gone?", None),
        (8, "new", "Eight", "line 8"),
    ]
    files = [(one["kind"], one["note"]) for one in report["attachments"]]
    assert files == [("image", None), ("recording", None), ("frame", "It flickers")]
    assert page.evaluate("Object.keys(localStorage)") == ["token"]


def test_words_that_a_report_lacks_are_shown_and_no_others(repo, agents, board, page, phone):
    path = agents.start(repo, "auth", "--worktree")["path"]
    world.write(path, {"a.txt": "".join(LINES * 30)})
    slow, cut, withdrawn, answered = (ask(path) for _ in range(4))

    page.goto(f"{slow['url']}?token={board.token}")
    page.evaluate(HOLD_REQUESTS)
    comment(page, "a.txt", "line 1", "In time")
    page.get_by_label("Your report").fill("First.")
    press(page, "Submit")
    expect(page.get_by_role("button", name="Submitting…")).to_be_visible()
    page.get_by_label("Your report").fill("First. An afterthought")
    page.evaluate("release()")
    expect(page.locator("#unsent .prose")).to_have_text("An afterthought")
    page.reload()
    press(page, "Send as a message")
    expect(page.locator("#unsent")).to_be_hidden()
    assert "An afterthought" in world.run("pcc-session", "inbox", cwd=path).stdout

    tab = page.context.new_page()
    tab.add_init_script(LOSE_REPLIES)
    tab.goto(cut["url"])
    comment(tab, "a.txt", "line 2", "Two")
    tab.get_by_label("Your report").fill("\nIt arrived \n")
    press(tab, "Submit")
    expect(tab.get_by_role("alert")).to_contain_text("did not answer")
    tab.reload()
    expect(tab.locator("#report")).to_contain_text("It arrived")
    expect(tab.locator("#unsent")).to_be_hidden()
    assert tab.evaluate("Object.keys(localStorage)") == ["token"]
    tab.close()

    for tab, review, words, notice in (
        (phone, withdrawn, ["cancel"], "has withdrawn this review"),
        (page, answered, ["submit", "--text=From a shell"], "answered elsewhere"),
    ):
        tab.goto(review["url"])
        comment(tab, "a.txt", "line 200", "Far down")
        world.run("pcc-review", *words, review["id"])
        expect(tab.locator(".toast", has_text=notice)).to_be_in_viewport()
        expect(tab.locator("#unsent .prose")).to_have_text("a.txt:200 Far down")
        expect(tab.locator("#unsent")).to_be_in_viewport()
        expect(tab.locator("form")).to_have_count(0)
        assert fits(tab)


def test_a_large_review_can_be_read_after_its_agent_is_gone(repo, agents, board, page, phone):
    world.commit(repo, {"before.txt": "".join(LINES)})
    path = agents.start(repo, "wide", "--worktree")["path"]
    world.git(path, "mv", "before.txt", "after.txt")
    files = {f"many/{number:03}.txt": "x\n" * 30 for number in range(197)}
    files |= {"after.txt": "".join([*LINES, "ten\n"]), "line.js": "y" * 6000 + "END"}
    world.write(path, files | {"logo.png": PICTURE})
    review, earlier = ask(path), ask(path)
    world.write(repo, {"note.txt": "A note"})
    (report,) = world.records("pcc-review", "submit", earlier["id"], "--attach", "note.txt")

    page.goto(report["attachments"][0]["url"])
    page.get_by_label("The token").fill(board.token)
    page.keyboard.press("Enter")
    expect(page.locator("body")).to_have_text("A note")
    assert "token" not in page.url

    phone.goto(f"{review['url']}?file=nothing.txt")
    expect(phone.get_by_text("There is no file nothing.txt")).to_be_visible()
    renamed = phone.locator(".file", has_text="before.txt → after.txt")
    expect(renamed.locator("tr.add, tr.del")).to_have_text(["10ten"], use_inner_text=False)
    expect(phone.locator('[data-path="line.js"] .add')).to_contain_text("yEND")
    picture = phone.get_by_alt_text("After: logo.png")
    picture.scroll_into_view_if_needed()
    expect(picture).to_have_js_property("naturalWidth", 16)
    assert fits(phone)
    phone.close()

    page.goto(review["url"])
    comment(page, "after.txt", "line 10", "Ten")
    for key in ("Escape", "n"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_contain_text("line.js")
    page.locator("a[rel=next]").first.click()
    expect(page.locator(".file").last).to_contain_text("many/196.txt")
    expect(page.get_by_label("Comment on after.txt:10")).to_have_value("Ten")
    agents.kill_all()
    expect(page.get_by_text("wide is no longer running")).to_be_visible()
    page.keyboard.type("rFine")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#report")).to_contain_text("Fine after.txt:10 Ten")


def test_what_a_report_cannot_take_is_refused_before_it_is_stored(scratch, repo, board):
    review = ask(repo)
    address = urlsplit(review["url"]).path
    refused = board.post(address, {"place": "nothing.py:3", "comment": "Why?"})
    assert (refused.status, "no file 'nothing.py'" in refused.text) == (400, True)

    # Only the headers are sent, so a board that read the body would never answer.
    with closing(http.client.HTTPConnection(urlsplit(board.address).netloc, timeout=60)) as link:
        headers = {"Authorization": f"Bearer {board.token}", "Content-Length": str(1 << 30)}
        headers["Content-Type"] = "multipart/form-data; boundary=x"
        link.request("POST", address, headers=headers)
        assert "over 200 MiB" in json.load(link.getresponse())["message"]
    assert not os.path.exists(scratch / "pcc/reviews" / review["id"])
    assert world.records("pcc-review", "show", review["id"])[0]["state"] == "open"
