"""The packaged extension, in a real code-server, in a real Chromium."""

import json
import os
import re
import secrets
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from board.running import chromium
from pcc_common import __version__
from support import merging, world

SOURCE = world.ROOT / "packages/vscode"
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "telemetry.telemetryLevel": "off",
    "git.enabled": False,
    "remote.autoForwardPorts": False,
    "explorer.compactFolders": False,
}


@contextmanager
def editor(scratch):
    """Gives the address and the password of a code-server that has the extension."""
    ours = world.ROOT / ".venv/conda/bin/code-server"
    program = Path(ours if ours.exists() else world.needs("code-server"))
    package = ("package", "--no-dependencies", "--allow-missing-repository", "--skip-license")
    world.run(world.needs_npm("vsce"), *package, "--out", scratch / "pcc.vsix", cwd=SOURCE)
    world.write(scratch, {"editor/User/settings.json": json.dumps(SETTINGS)})
    command = [program, "--user-data-dir", scratch / "editor", "--extensions-dir", scratch / "ext"]
    env = {
        "PATH": f"{os.environ['PATH']}:{program.parent}",
        "EXTENSIONS_GALLERY": "{}",
        "PASSWORD": secrets.token_hex(16),
    }
    if (node := program.with_name("node")).exists():
        (scratch / "bin").mkdir()
        (scratch / "bin/node").symlink_to(node)
    # The editor takes its PATH from a login shell, which knows nothing of this environment.
    (Path.home() / ".local").mkdir(exist_ok=True)
    (Path.home() / ".local/bin").symlink_to(world.COMMANDS)
    world.run(*command, "--install-extension", scratch / "pcc.vsix", env=env)
    off = ("telemetry", "update-check", "workspace-trust", "proxy")
    command += ["--bind-addr", "127.0.0.1:0", *(f"--disable-{what}" for what in off)]
    log = scratch / "editor.log"
    with log.open("w") as out:
        server = psutil.Popen(command, env=os.environ | env, stdout=out, stderr=subprocess.STDOUT)
    try:
        listening = r"listening on (http://127.0.0.1:\d+)/"
        yield world.eventually(lambda: re.search(listening, log.read_text()))[1], env["PASSWORD"]
    finally:
        for process in (*server.children(recursive=True), server):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def test_the_extension_has_the_version_of_the_tools():
    assert json.loads((SOURCE / "package.json").read_text())["version"] == __version__


@pytest.mark.heavy
def test_the_editor_shows_sessions_and_badges_and_opens_a_worktree(scratch, repo, agents):
    files = {"app.py": merging.APP, "notes.md": "", "free.txt": "", "src/core.py": merging.APP}
    (repo / "outside").symlink_to(scratch)
    world.commit(repo, files)
    auth = agents.start(repo, "auth", "--worktree")
    world.write(auth["path"], {"app.py": merging.greeting("hi")})
    merging.workspace(repo, "spike", {"app.py": merging.greeting("yo")})
    world.run("pcc-claim", "add", "--mode", "exclusive", "n*.md", cwd=auth["path"])
    world.run("pcc-merge", "radar", status=1)

    with editor(scratch) as (address, password), chromium() as browser:
        context = browser.new_context()
        context.set_default_timeout(120_000)
        context.request.post(f"{address}/login", form={"password": password})
        page = context.new_page()
        page.goto(f"{address}/?folder={repo}")

        def badge(name):
            return page.locator(".explorer-item", has_text=name)

        def says(words):
            return "aria-label", re.compile(words)

        conflict = says("Conflict between auth and spike")
        expect(badge("app.py")).to_have_attribute(*conflict, timeout=240_000)
        expect(badge("notes.md")).to_have_attribute(*says("Claimed exclusively by auth"))
        expect(badge("free.txt")).not_to_have_attribute(*says("Claimed"))
        world.run("pcc-claim", "add", "--reason", "mine now", "free.txt", cwd=auth["path"])
        expect(badge("free.txt")).to_have_attribute(*says("Claimed by auth: mine now"))

        page.locator(".activitybar").get_by_role("tab", name="pcc").click()
        rows = page.locator(".sidebar .monaco-list-row")
        lines = ("Needs you", "app.py.*auth and spike", "auth.* · 1 conflict", "spike.*parked")
        expect(rows).to_have_text([re.compile(line) for line in lines])
        row = rows.filter(has_text=re.compile("^auth.* · 1 conflict"))
        row.locator(".monaco-tl-twistie").click()
        expect(rows.nth(3)).to_contain_text("conflicts with spike")
        row.hover()
        row.get_by_role("button", name="Message Agent").click()
        page.locator(".quick-input-box input").fill("Leave app.py")
        page.keyboard.press("Enter")
        (sent,) = world.eventually(lambda: merging.notices(repo, "message"))
        assert (sent["to"], sent["text"]) == ("auth", "Leave app.py")

        merging.land(repo, "spike", "--test", "printf '\\033[31m3 broke'; ls app.py/no", status=1)
        failure = rows.filter(has_text="Waiting for it: spike")
        failure.locator(".monaco-tl-twistie").click()
        rows.filter(has_text="Output").click()
        expect(page.locator(".editor-instance .view-line").first).to_have_text(re.compile("^3"))

        desk = agents.start(repo, "desk")
        agents.kill("desk")
        dead = rows.filter(has_text=re.compile("^desk.*its agent was killed"))

        def opens_a_terminal():
            """The editor drops a click on a row that it is just drawing again."""
            dead.hover()
            dead.get_by_role("button", name="Take the Next Step").click()
            with suppress(AssertionError):
                expect(page.locator(".xterm").first).to_be_visible(timeout=30_000)
                return True

        world.eventually(opens_a_terminal, 120)
        expect(dead).to_have_count(0)
        assert desk["id"] not in [one["id"] for one in world.records("pcc-session", "list")]

        agents.kill("auth")
        expect(row).to_contain_text("dead")
        with context.expect_page() as opened:
            row.click()
        folder = parse_qs(urlsplit(opened.value.url).query)["folder"][0]
        assert folder.endswith(auth["path"])
