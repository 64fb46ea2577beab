import json
import os
import shutil
from pathlib import Path

import pytest

from pcc_common import places
from pcc_front.install import installation, shipped_copy
from pcc_front.install.integrations.agent_hooks import AgentHooks
from pcc_front.install.integrations.alias import Alias
from pcc_front.install.integrations.mcp_server import McpServer
from support import world

THEIRS = {"matcher": "*", "hooks": [{"type": "command", "command": "their-tool"}]}
SETTINGS = {"zeta": "café", "hooks": {"PostToolUse": [THEIRS], "Stop": []}, "alpha": [1.0, 2]}
PLUGIN = json.loads((world.ROOT / "hooks/hooks/hooks.json").read_text())["hooks"]


def install(*flags, **options):
    return world.records("parallel-cc", "install", *flags, **options)


def everything_in(folder):
    return {str(p): p.is_file() and p.read_bytes() for p in Path(folder).rglob("*")}


@pytest.fixture
def settings():
    path = Path.home() / ".claude/settings.json"
    path.parent.mkdir()
    return path


@pytest.mark.parametrize(
    "first",
    [
        b"",
        b"\n",
        b"{}",
        b"{ \n}\n\n",
        b'{"hooks": { }}',
        b'{"hooks": {"Stop": [\n]}, "mcpServers": {}}',
        b'{\n    "permissions": {"allow": ["a","b"]},\n    "n": 1.50e3, "s": "\\u00e9 ]}"\n}',
        json.dumps(SETTINGS).encode(),
        json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(SETTINGS, indent=2, ensure_ascii=False).encode("utf-16"),
    ],
)
def test_a_json_file_keeps_its_keys_and_gets_its_first_bytes_back(settings, first):
    for piece in (AgentHooks(), McpServer()):
        path = Path(piece.path)
        path.write_bytes(first)
        before = json.loads(first) if first.strip() else {}

        assert installation.install(piece)
        assert not installation.install(piece)
        after = json.loads(path.read_bytes())
        assert list(after)[: len(before)] == list(before)
        assert all(after[key] == before[key] for key in before.keys() - {"hooks", "mcpServers"})
        if b"\r\n" in first:
            assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
            assert b"\n " not in path.read_bytes()

        assert installation.uninstall(piece)
        assert path.read_bytes() == first


def test_another_tools_hooks_and_later_edits_survive(settings):
    settings.write_text(json.dumps(SETTINGS))
    install("--hooks")
    assert [r["changed"] for r in install("--hooks", "--global")] == [False]
    now = json.loads(settings.read_text())
    assert now["hooks"].keys() == PLUGIN.keys()
    assert now["hooks"]["PostToolUse"][0] == THEIRS
    assert len(now["hooks"]["PostToolUse"]) == len(PLUGIN["PostToolUse"]) + 1

    now["hooks"]["SessionStart"][0]["hooks"] += THEIRS["hooks"]
    settings.write_text(json.dumps(now | {"model": "opus"}))
    install("--hooks", "--uninstall")
    hooks = SETTINGS["hooks"] | {"SessionStart": [{"hooks": THEIRS["hooks"]}]}
    assert json.loads(settings.read_text()) == SETTINGS | {"hooks": hooks, "model": "opus"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": 1,\n}', "line 2: not valid JSON (a trailing comma)"),
        ('{\n\n// mine\n"a": 1}', "line 3: not valid JSON (a comment)"),
        ('{"hooks": []}', "hooks must be an object"),
        ('{"hooks": {"Stop": "x"}}', "hooks.Stop must be a list"),
    ],
)
def test_settings_that_make_no_sense_are_left_alone(settings, text, cause):
    settings.write_text(text)
    before = everything_in(Path.home())
    done = world.run("parallel-cc", "install", "--hooks", status=2)
    assert cause in done.stderr
    assert done.stderr.count("\n") == 1
    assert everything_in(Path.home()) == before


def test_a_link_into_dotfiles_stays_one_and_a_read_only_target_is_reported(scratch, settings):
    world.write(scratch / "dotfiles", {"settings": "{}", "rc": b"# caf\xe9\n# end"})
    links = {settings: "settings", Path.home() / ".bashrc": "rc"}
    for link, name in links.items():
        link.symlink_to(scratch / "dotfiles" / name)
        link.chmod(0o440)
    first = everything_in(scratch / "dotfiles")
    done = world.run("parallel-cc", "install", "--hooks", "--alias", status=3)
    assert done.stderr.count("is read-only") == 2

    for link in links:
        link.chmod(0o640)
    install("--hooks", "--alias")
    for link in links:
        assert link.is_symlink()
        assert link.stat().st_mode & 0o777 == 0o640
        assert b"pcc" in link.read_bytes()
    install("--uninstall")
    assert everything_in(scratch / "dotfiles") == first


def test_uninstalling_everything_leaves_no_file_behind(repo):
    def files():
        return {p: c for p, c in (everything_in(Path.home()) | everything_in(repo)).items() if c}

    before = files()
    pieces = install("--all", "--git-hooks", "--gitignore")
    pieces += install("--hooks", "--mcp", "--alias", "--local", "--shell", "fish")
    assert [r["state"] for r in pieces] == ["installed"] * 8
    assert (Path.home() / ".claude.json").stat().st_mode & 0o777 == 0o600
    assert world.git(repo, "check-ignore", ".claude/settings.json")
    assert len(install("--uninstall")) == 8
    assert files() == before
    assert not (repo / ".claude").exists()
    assert {r["state"] for r in install("--status")} == {"absent"}
    install("--status", "--hooks", status=1)


def test_local_hooks_name_no_path_of_this_user_and_are_silent_for_a_teammate(repo, scratch):
    install("--hooks", "--mcp", "--local")
    text = (repo / ".claude/settings.json").read_text()
    for path in (scratch, world.ROOT, "CLAUDE_PLUGIN_ROOT"):
        assert str(path) not in text + (repo / ".mcp.json").read_text()
    command = json.loads(text)["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    done = world.run("sh", "-c", command, env={"HOME": str(scratch / "teammate")})
    assert done.stdout + done.stderr == ""


def test_the_variables_that_move_a_users_files_are_honoured(scratch):
    moved = {"CLAUDE_CONFIG_DIR": f"{scratch}/c", "ZDOTDIR": f"{scratch}/z", "SHELL": "/bin/zsh"}
    paths = [record["path"] for record in install("--all", env=moved)]
    assert paths == [f"{scratch}/{p}" for p in ("c/settings.json", "c/.claude.json", "z/.zshrc")]
    assert all(map(os.path.exists, paths))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "no terminal"),
        (("--hooks", "--global", "--local"), "exclude each other"),
        (("--all", "--git-hooks"), "not in a git repository"),
        (("--alias",), "--shell"),
    ],
)
def test_a_wrong_call_changes_nothing(flags, cause):
    before = everything_in(Path.home())
    done = world.run("parallel-cc", "install", *flags, status=2, env={"SHELL": "/bin/tcsh"})
    assert cause in done.stderr
    assert everything_in(Path.home()) == before


def test_a_release_with_other_hooks_refreshes_the_copy_and_outdates_the_entries(
    scratch, monkeypatch
):
    with monkeypatch.context() as older:
        for folder in ("hooks", "shell"):
            shutil.copytree(world.ROOT / folder, scratch / "old" / folder)
        fewer = json.dumps({"hooks": {"Stop": PLUGIN["Stop"]}})
        world.write(scratch / "old/hooks", {"hooks/hooks.json": fewer, "dropped": "x"})
        older.setattr(places, "shipped", lambda *parts: os.path.join(scratch, "old", *parts))
        installation.install(AgentHooks())
    assert not shipped_copy.is_intact()

    assert install("--status", status=1)[0]["state"] == "outdated"
    assert shipped_copy.is_intact()
    assert not os.path.exists(places.user_data("hooks", "dropped"))
    install("--hooks")
    hooks = json.loads(Path(AgentHooks().path).read_text())["hooks"]
    assert {e: len(groups) for e, groups in hooks.items()} == {e: len(g) for e, g in PLUGIN.items()}


def test_on_a_mac_the_alias_goes_where_a_login_shell_finds_it(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    world.write(Path.home(), {".profile": "export A=1\n"})
    assert Alias("bash").path.endswith("/.profile")
    world.write(Path.home(), {".bash_profile": ". ~/.bashrc\n"})
    assert Alias("bash").path.endswith("/.bashrc")
