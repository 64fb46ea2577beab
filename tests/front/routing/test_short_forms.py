"""`pcc` as the one command for a day's work."""

import os
import shutil

import pytest

from front.terminal import Terminal
from pcc_front.routing import help_pages
from support import world


def with_work(repo, name, subject="Change"):
    path = world.records("pcc", "-C", repo, "session", "create", name)[0]["path"]
    world.commit(path, {f"{name}.txt": "new\n"}, subject)
    return path


def offered(*words, **options):
    lines = world.run("pcc", "__complete", *words, **options).stdout.splitlines()
    return [line.partition("\t")[0] for line in lines]


@pytest.mark.parametrize("program", ["pcc", "parallel-cc"])
def test_help_fits_a_screen_and_the_program_goes_by_the_name_it_was_called(program):
    page = world.run(program, "--help", env={"COLUMNS": "80"}).stdout
    assert page.startswith(f"Usage: {program} ")
    verbs = [line.split()[0] for line in page.splitlines() if line.startswith("  ")]
    assert verbs == [verb for verb in help_pages.FIRST_PAGE if verb in verbs]
    assert {"diff", "land", "undo", "run", "board", "doctor"} <= set(verbs)
    assert len(page.splitlines()) - len(verbs) + len(help_pages.FIRST_PAGE) < 24
    assert max(map(len, page.splitlines())) <= 80
    assert "sandbox-run" not in page
    assert "  sandbox-run " in world.run(program, "help", "--all").stdout
    said = world.run(program, "lnad", status=2).stderr
    assert said == f"{program}: there is no verb 'lnad'. Did you mean `{program} land`?\n"
    assert f"Usage: {program} land [OPTIONS] [NAME" in world.run(program, "help", "land").stdout


def test_a_day_from_outside_the_repository(repo, scratch):
    other = world.make_repo(scratch / "other")
    for place, name in ((repo, "auth"), (repo, "twice"), (other, "twice"), (other, "docs")):
        with_work(place, name)
    assert world.records("pcc") == world.records("pcc", "--json") == world.records("pcc", "status")
    os.chdir(scratch)

    assert world.run("pcc", "diff", "auth", "--field", "path").stdout == "auth.txt\n"
    said = world.run("pcc", "diff", "twice", status=2).stderr
    assert f"work in {other} and in {repo}. Choose the repository with -C" in said
    assert "with -C" in world.run("pcc", "land", "auth", "docs", "--no-test", status=2).stderr
    assert offered("diff", "d") == ["docs"]
    assert world.records("pcc", "land", "auth", "--no-test")[0]["status"] == "landed"
    assert (repo / "auth.txt").exists()
    assert "takes no name" in world.run("pcc", "-C", repo, "undo", "auth", status=2).stderr
    assert world.records("pcc", "-C", repo, "undo")[0]["status"] == "undone"
    assert not (repo / "auth.txt").exists()
    world.run("pcc", "session", "discard", "docs")
    assert world.records("pcc", "session", "restore", "docs")[0]["repo"] == str(other)


def test_tools_are_completed_and_a_command_of_the_users_is_run_as_git_would(repo, scratch):
    assert offered("sess") == ["session"]
    assert offered("merge", "rad") == ["radar"]
    assert offered("undo", "--") == ["--dry-run"]
    world.write(scratch, {"bin/pcc-mine": '#!/bin/sh\necho "$(pwd) $*"; exit 7\n'})
    (scratch / "bin/pcc-mine").chmod(0o755)
    assert world.run("pcc", "-C", scratch, "mine", "-x", status=7).stdout == f"{scratch} -x\n"


@pytest.mark.parametrize("with_fzf", [True, False])
def test_a_name_that_is_left_out_is_asked_for_only_on_a_terminal(repo, scratch, with_fzf):
    paths = {name: with_work(repo, name, f"Add {name} page") for name in ("auth", "search")}
    for words in (["diff"], ["session", "discard"]):
        world.run("pcc", *words, status=2)
    for program in ("git", "sh", *["fzf"] * with_fzf):
        world.write(scratch, {"only/.keep": ""})
        (scratch / "only" / program).symlink_to(world.needs(program))
    pcc, env = shutil.which("pcc"), {"PATH": str(scratch / "only")}
    os.chdir(scratch)

    def choose(*words, keys):
        with Terminal(pcc, *words, env=env) as terminal:
            terminal.expect("Add auth page")
            terminal.type(keys)
            if with_fzf and keys != "\x03":
                terminal.expect("1/2")
            terminal.type("\r")
            return terminal.rest(), terminal.process.wait()

    assert choose("session", "discard", keys="\x03")[1] == 130
    shown, status = choose("diff", keys="^" * with_fzf + "search")
    assert (status, "+++ b/search.txt" in shown, "auth.txt" in shown) == (0, True, False)
    assert choose("session", "discard", keys="^" * with_fzf + "search")[1] == 0
    assert [name for name, path in paths.items() if os.path.exists(path)] == ["auth"]


def test_spellings_from_older_notes(repo):
    (hooks,) = world.records("parallel-cc", "--install-hooks", "--local")
    assert (hooks["path"], hooks["state"]) == (str(repo / ".claude/settings.json"), "installed")
    for words in (["sandbox-logs"], ["sandbox-logs", "-n", "5"], ["sandbox-kill", "--session-id"]):
        assert "with --session-id ID" in world.run("parallel-cc", *words, status=2).stderr
