"""Landing from the board, in a real browser at desktop and phone width."""

import subprocess

from playwright.sync_api import expect

from board.running import fits, press
from support import merging, world


def dialog_of(page, button):
    press(page, button)
    dialog = page.get_by_role("dialog")
    expect(dialog).to_be_visible()
    assert fits(page)
    return dialog


def test_land_takes_only_what_was_shown_and_speaks_of_its_own_controls(repo, board, page):
    path = merging.workspace(repo, "auth", {"auth.py": "pass\n"})
    (auth,) = world.records("pcc-session", "workspaces")
    test = r"test ! -e auth.py || { printf '\033[31m3 broke\033(B\033[m\n'; false; }"
    world.run("pcc", "config", "set", "--global", "land.test", test)
    page.goto(f"{board.address}/changes/{auth['id']}?token={board.token}")

    dialog = dialog_of(page, "Land auth")
    world.commit(path, {"unseen.py": "pass\n"})
    press(dialog, "Land")
    expect(dialog.get_by_role("alert")).to_contain_text("it has changed since it was shown")
    expect(page.locator("#changes")).to_contain_text("unseen.py")
    press(dialog, "Close")

    page.set_viewport_size({"width": 360, "height": 700})
    world.write(path, {"auth.py": "edited = True\n"})
    merging.set_fields(repo, "auth", hold="it changes .envrc")
    dialog = dialog_of(page, "Land auth")
    expect(dialog).to_contain_text("2 commits and uncommitted work")
    dialog.get_by_label("It has changed since you opened this page").check()
    dialog.get_by_label("Commit message").fill("Edit it")
    press(dialog, "Land")
    expect(dialog.get_by_role("alert")).to_contain_text("land with “Land it anyway” ticked")
    dialog.get_by_label("Land it anyway").check()
    dialog.get_by_label("Without running").check()
    press(dialog, "Close")

    dialog = dialog_of(page, "Land auth")
    expect(dialog.get_by_role("checkbox", checked=True)).to_have_count(0)
    expect(dialog.get_by_role("alert")).to_have_count(0)
    expect(dialog.get_by_label("Commit message")).to_have_value("Edit it")
    for label in ("It has changed", "Land it anyway"):
        dialog.get_by_label(label).check()
    press(dialog, "Land")
    expect(dialog.locator(".log")).to_have_text("3 broke")
    assert not (repo / "auth.py").exists()
    dialog.get_by_label("Without running").check()
    press(dialog, "Land")
    expect(page.locator(".lead .state")).to_have_text("landed")
    assert world.git(repo, "log", "-3", "--format=%s") == "Edit it\nChange\nauth 1"
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("auth")
    expect(page.locator(".lead .state")).to_have_text("landed")
    expect(page.locator(".lead button")).to_have_count(0)


def test_all_that_is_ready_lands_from_one_dialog_while_the_queue_shows(
    scratch, repo, board, page, phone
):
    paths = {n: merging.workspace(repo, n, {n: ""}) for n in ("a", "b", "late", "dirty", "moved")}
    world.write(paths["dirty"], {"draft": ""})
    stuck = merging.workspace(repo, "stuck", {"one": ""}, {"two": ""})
    rebase = ["git", "rebase", "--exec=false", "main"]
    assert subprocess.run(rebase, cwd=stuck, capture_output=True).returncode
    gate = f"until [ -e {scratch}/go ]; do sleep 0.1; done; test ! -e b"
    world.run("pcc", "config", "set", "--global", "land.test", gate)
    page.goto(board.url)

    def row(name):
        return page.get_by_role("row").filter(has=page.get_by_role("link", name=name, exact=True))

    expect(page.get_by_role("button", name="Land 4 ready")).to_be_visible()
    paths["moved"].rename(scratch / "elsewhere")
    expect(row("moved").locator("td").first).to_contain_text("missing")
    expect(row("moved")).to_contain_text("1 commit")
    expect(row("stuck")).to_contain_text("mid-rebase")
    expect(row("stuck")).to_contain_text("2 commits")

    phone.goto(board.address)
    dialog = dialog_of(phone, "Land 3 ready")
    expect(dialog.locator("li b")).to_have_text(["a", "b", "late"])
    world.commit(paths["late"], {"unseen": ""})
    press(dialog, "Land")
    try:
        press(dialog, "Close")
        expect(page.locator("#queue li", has_text="being tested")).to_contain_text("a")
        expect(page.locator("#queue li", has_text="waiting").first).to_contain_text("b")
    finally:
        (scratch / "go").touch()
    expect(phone.locator(".toast")).to_contain_text("late did not land: it has changed")
    assert world.git(repo, "log", "-1", "--format=%s") == "a 1"
    expect(page.locator("#queue .state")).to_have_text(["blocked", "tests failed", "landed"])
    expect(page.locator("#rows tbody th").first).to_have_text("b")
    expect(page.locator("#totals")).to_contain_text("1 landed")

    expect(page.locator(".card .who b")).to_have_text(["b", "late"])
    world.commit(paths["b"], {"mended": ""})
    expect(page.locator(".card .who b")).to_have_text(["late"])
    phone.get_by_role("link", name="moved", exact=True).click()
    expect(phone.locator(".lead")).to_contain_text("1 commit")
    expect(phone.locator(".lead .state")).to_have_text("missing")
