"""The limits of docs/protocol.md that no tool's own tests reach."""

import io
import os
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from pcc_claim import arguments, globs
from pcc_common import config, inputs, settings
from pcc_common.caller import Caller
from pcc_common.errors import PccError, UsageError
from pcc_common.system import clock
from pcc_common.vcs import ignore_rules
from pcc_merge import resolver
from pcc_merge.resolver import syntax
from pcc_review import attachments, comments, texts
from pcc_sandbox.templates import catalog, project
from pcc_task.masking import Secrets
from pcc_task.planning import plans, task_lists
from pcc_task.results import quarantine
from pcc_task.results.replay_commits import CommitReplay
from pcc_task.state import task_log, tasks
from pcc_task.supervisor import control
from support import world


class Endless(io.RawIOBase):
    taken = 0

    def readable(self):
        return True

    def readinto(self, buffer):
        buffer[:] = b"y" * len(buffer)
        self.taken += len(buffer)
        return len(buffer)


@pytest.mark.parametrize(
    ("read", "refusal", "most"),
    [
        (lambda: list(inputs.expand(["-"], "name")), "over 64 MiB", 64 << 20),
        (lambda: list(inputs.expand(["-"], "name", zero=True)), "over 64 MiB", 64 << 20),
        (lambda: task_lists.listed("-"), "over 8 MiB", 8 << 20),
        (lambda: control.read_prompt(Caller(None), "-", None), "over 1 MiB", 1 << 20),
        (lambda: texts.given("-", "the text", 50_000), "over 50,000 characters", 200_000),
    ],
    ids=["line", "item", "tasks", "prompt", "review"],
)
def test_endless_stdin_is_refused_at_its_limit(read, refusal, most, stdin):
    stdin(source := Endless())
    with pytest.raises(UsageError, match=refusal):
        read()
    assert source.taken < most + (1 << 18)


def test_a_text_at_its_limit_is_taken_in_any_encoding(stdin):
    for encoding in ("utf-8-sig", "utf-16", "utf-32"):
        stdin(("😀" * 10 + "\r\n").encode(encoding))
        assert texts.given("-", "the text", 10) == "😀" * 10


def test_a_huge_file_of_settings_is_refused_unread():
    folder = Path(os.environ["HOME"], ".config/pcc/templates")
    world.write(folder, {"t.toml": ""})
    os.truncate(folder / "t.toml", 1 << 30)
    with pytest.raises(UsageError, match="1 MiB"):
        catalog.named(config.Config(None), "t")
    with pytest.raises(UsageError, match="over 1 MiB"):
        config.ConfigFile(str(folder / "t.toml")).get("a")


def test_json_may_be_nested_200_deep():
    assert config.parse_json("[" * 200 + "1" + "]" * 200, "file")
    for depth in (201, 100_000):
        with pytest.raises(UsageError, match="over 200 levels"):
            config.parse_json("[" * depth + "]" * depth, "file")


@pytest.mark.parametrize(
    ("content", "cause"),
    [('["a", ' + "[" * 100_000, "nested too deeply"), ('["a", ' + "1" * 5000 + "]", "too long")],
    ids=["deep", "long"],
)
def test_a_list_of_tasks_has_the_limits_of_other_json(content, cause, stdin):
    stdin(content.encode())
    with pytest.raises(UsageError, match=cause):
        task_lists.listed("-")


def test_no_setting_is_upset_by_deep_json():
    for setting in settings.known().values():
        for start in ('["a", ', '{"a": '):
            try:
                assert isinstance(config.checked(setting, start + "[" * 100_000, "x"), str | list)
            except UsageError as error:
                assert setting.key in str(error)


@pytest.mark.parametrize(
    ("value", "cause"), [("[" * 5000, "nested too deeply"), ("1" * 5000, "not valid TOML")]
)
def test_a_template_past_what_toml_can_hold_is_named(value, cause):
    world.write(os.environ["HOME"], {".config/pcc/templates/t.toml": f"setup = {value}"})
    with pytest.raises(UsageError, match=cause):
        catalog.named(config.Config(None), "t")


def test_a_long_rule_in_a_plan_is_passed_over():
    Path("plan").write_text("#" * 1_000_000 + "\n## İİ Phase 9\n## Phase 1: Go\n")
    assert plans.single(None, ["plan"], "1", ".", ".").title == "Phase 1: Go"


def test_a_duration_that_means_never_gives_a_date():
    assert datetime.fromisoformat(clock.stamp(clock.parse_duration("999999999d"))).year == 2069


@pytest.mark.parametrize("pattern", ["*" * 40 + "b", "*a" * 40 + "*b", "*?*[a-c]" * 20 + "*b"])
def test_many_stars_in_an_ignore_rule_are_decided(pattern):
    rules = ignore_rules.parse([pattern], "file")
    assert list(rules.match_files(["a" * 200, "a" * 200 + "b"])) == ["a" * 200 + "b"]


def test_a_glob_to_copy_does_not_follow_links_round_in_circles(repo):
    world.write(repo, {"p/a/.env": "A", config.REPO_FILE: '{"worktree.copyFiles": "**/.e**v"}'})
    for name in "xyz":
        (repo / "p/a" / name).symlink_to("../a")
    (workspace,) = world.records("pcc-session", "create", "w")
    assert os.listdir(Path(workspace["path"], "p/a")) == [".env"]


@pytest.mark.parametrize(
    ("path", "refusal"),
    [("a/" * 2049, "over 4,096 characters"), ("{a,b}" * 500, "over 64 alternatives")],
    ids=["long", "braces"],
)
def test_a_claim_past_a_limit_is_refused(repo, path, refusal):
    with pytest.raises(UsageError, match=refusal):
        arguments.read(Caller(None), (path,), False)


def test_globs_that_are_too_intricate_to_tell_apart_overlap(monkeypatch):
    monkeypatch.setattr(globs, "MOST_STEPS", 5000)

    def overlap(stars):
        return globs.overlap(*(globs.parse("*a" * stars + end) for end in "bc"))

    assert (overlap(5), overlap(500)) == (False, True)


def test_a_box_that_names_its_work_without_end_is_cut_off(repo, scratch):
    stream = io.BytesIO((b"0" * 40 + b" HEAD\n") * 5000)
    with (
        quarantine.opened(scratch, str(repo / ".git"), str(repo)) as held,
        pytest.raises(PccError, match="more than 1,000 places"),
    ):
        held.receive(stream)
    assert stream.read()


def test_a_result_over_its_size_is_not_taken_in(repo, scratch, monkeypatch):
    monkeypatch.setattr(quarantine, "_PACK_LIMIT", 100)
    world.git(repo, "repack", "-adq")
    (scratch / "result").write_bytes(
        b"\n" + next(repo.glob(".git/objects/pack/*.pack")).read_bytes()
    )
    with (
        quarantine.opened(scratch, str(repo / ".git"), str(repo)) as held,
        open(scratch / "result", "rb", buffering=0) as stream,
        pytest.raises(PccError, match="maximum allowed size"),
    ):
        held.receive(stream)


def test_a_result_of_too_many_commits_is_refused(repo, scratch):
    base = world.git(repo, "rev-parse", "HEAD")
    world.git(repo, "branch", "long")
    commit = "commit refs/heads/long\ncommitter T <t@example.com> 0 +0000\ndata 0\n"
    world.run("git", "fast-import", stdin=f"{commit}from {base}\n{commit * 5000}", cwd=repo)
    with (
        quarantine.opened(scratch, str(repo / ".git"), str(repo)) as held,
        pytest.raises(PccError, match="more than 5,000 new commits"),
    ):
        CommitReplay(held, base, base, ()).of({"HEAD": "long"}, Secrets({}))


def test_a_log_ends_at_its_limit_and_says_so_once():
    task = tasks.Task("task-1", *[""] * 6, 0)
    writer = task_log.Writer(task)
    for number in range(200_000, 200_003):
        writer.relay(number, f"line {number}")
    assert [entry.text for entry in task_log.Reader(task).new()] == [
        "line 200000",
        "The agent has printed 200,000 lines. The rest are not kept.",
    ]


def test_huge_lock_files_are_refused_unread(repo):
    world.write(repo, {"a.lock": ""})
    os.truncate(repo / "a.lock", 1 << 30)
    with pytest.raises(UsageError, match="over 256 MiB"):
        project.read(str(repo), ["*.lock"])


def test_the_parts_of_a_report_have_their_limits(scratch):
    def attach(start, size):
        (scratch / "file").write_bytes(start)
        os.truncate(scratch / "file", size)
        attachments.keep(SimpleNamespace(id="r-1"), [attachments.Upload("file")])

    for refusal, submit in {
        "200 comments": lambda: comments.parse([("a:1", "text")] * 201),
        "over 4,000 characters": lambda: comments.parse([("a:1", "x" * 4001)]),
        "over 1 MiB": lambda: attach(b"WEBVTT" + b"\n" * 5000, 1 << 30),
    }.items():
        with pytest.raises(UsageError, match=refusal):
            submit()


def left_to_git(path, text):
    """Why a conflict at the @ of TEXT keeps git's markers."""
    result = resolver.merge(*(text.replace("@", side).encode() for side in "123"), path)
    assert b"<<<<<<< ours" in result.content
    return result.conflicts[0].explanation


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.py", "".join(" " * n + "if a:\n" for n in range(600)) + " " * 600 + "'@'\n", "deeply"),
        ("a.yaml", "\ufeff" + "- " * 400 + "@\n", "deeply"),
        ("a.json", "[" * 201 + "@" + "]" * 201, "deeply"),
        ("a.py", "x = @\n" + "\n" * (512 << 10), "over 512 KiB"),
    ],
    ids=["indents", "yaml after a mark", "brackets", "size"],
)
def test_source_that_would_kill_a_parser_never_reaches_it(path, text, reason):
    assert reason in left_to_git(path, text)


@pytest.mark.parametrize("shift", range(4))
def test_a_character_across_two_of_the_parsers_reads_stays_whole(shift):
    name = "a" * shift + "\U00020000" * 3000
    sides = (f"{name} = 1\n{added}".encode() for added in ("", "b = 2\n", "c = 3\n"))
    assert resolver.merge(*sides, "a.py").content.decode() == f"{name} = 1\nb = 2\nc = 3\n"


def test_a_parser_that_reads_the_same_lines_over_and_over_is_stopped(monkeypatch):
    monkeypatch.setattr(syntax, "MAX_SCANNED", 1 << 20)
    assert "too much" in left_to_git("a.py", "def f():\n" + "  # old\n" * 40_000 + "  x = @\n")
