"""What a person on a terminal is told at a dead end."""

import os

from front.terminal import Terminal
from pcc_common.settings import shared
from pcc_front.settings_files import config_edits
from support import world


def test_a_verb_that_is_mistyped_or_another_tools_is_pointed_out():
    assert "`pcc-merge land`?" in world.run("pcc-merge", "lnd", status=2).stderr
    assert "`pcc session resume` or" in world.run("pcc", "resume", status=2).stderr


def test_uninstalling_the_alias_warns_of_shells_that_still_have_it():
    world.run("parallel-cc", "install", "--alias")
    assert "keep the alias" in world.run("parallel-cc", "install", "--uninstall").stderr


def test_a_duration_with_bounds_is_shown_as_it_would_be_typed():
    assert config_edits.as_typed(shared.INTERVAL, 60.0) == "1m"


def test_a_released_claim_does_not_read_as_one_that_stands(repo, agents):
    agents.start(repo, "desk")
    world.run("pcc-claim", "add", "a.py")
    said = world.run("pcc-claim", "release", "a.py", "--table").stdout
    assert said == "released a.py, which desk held\n"


def test_help_cuts_no_summary_short_and_shows_no_ranges():
    assert "...\n" not in world.run("pcc-session", "--help").stdout.partition("Commands:")[2]
    assert "<=" not in world.run("pcc-session", "start", "--help").stdout


def test_a_shell_whose_workspace_has_gone_is_told_and_finds_its_way_back(repo):
    path = world.records("pcc-session", "create", "w")[0]["path"]
    line = f"cd {path} && pcc-session discard w >/dev/null; parallel-cc where; echo end"
    with Terminal("bash", "-c", line) as terminal:
        terminal.expect("`pcd` leads back")
        assert terminal.expect("end").split()[-1] == str(repo)


def test_a_person_in_an_agents_checkout_does_not_use_up_its_messages(repo, agents):
    agents.start(repo, "desk")
    world.run("pcc-session", "send", "--no-session", "--to", "desk", "hello")
    with Terminal("sh", "-c", "pcc-session inbox; echo end") as terminal:
        assert "hello" in terminal.expect("end")
    assert [event["text"] for event in world.records("pcc-session", "inbox")] == ["hello"]


def test_live_work_is_named_by_land_all_and_the_hint_at_its_end_is_one_that_works(repo, agents):
    path = agents.start(repo, "auth", "--worktree")["path"]
    world.write(path, {"new": "work\n"})
    assert world.run("pcc-session", "diff", "--field", "path", cwd=path).stdout == "new\n"
    assert "there: auth." in world.run("pcc-merge", "land", "--all", "--no-test", "--table").stderr

    hint = world.run("pcc-session", "stop", "auth").stderr.split("`")[-2]

    world.run(*hint.split(), "--no-test")
    assert os.path.exists(repo / "new")
