import json
import os
import subprocess

import pytest

from pcc_common import config
from pcc_common.errors import UsageError
from pcc_common.settings import shared
from pcc_common.settings.shared import COPY_FILES
from pcc_common.system import clock
from pcc_common.vcs import repos
from pcc_session import settings
from support import world
from support.world import records, run


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("30m", 1800), ("1h30m", 5400), ("0.5", 0.5)]
)
def test_durations(text, seconds):
    assert clock.parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "m", "-1", "1e9", "nan", "2 weeks", "1h30"])
def test_what_is_no_duration(text):
    with pytest.raises(UsageError):
        clock.parse_duration(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_stdin_and_config_are_read_as_people_save_them(repo, encoding):
    (repo / config.REPO_FILE).write_bytes('{\r\n"worktree.copyFiles": "é, b"}'.encode(encoding))
    assert config.Config(repos.require(".").repo).get(COPY_FILES) == ["é", "b"]
    run("pcc-session", "create", "été")
    listing = '\r\nété\r\n\r\n"\\303\\251t\\303\\251"'.encode(encoding)
    done = subprocess.run(["pcc-session", "discard", "-"], input=listing, capture_output=True)
    assert [record["name"] for record in world.checked_records(done.stdout.decode())] == ["été"] * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"a": 1,\n}', "line 2: not valid JSON .a trailing comma"),
        (b"{\n// why\n}", "line 2: not valid JSON .a comment"),
        (b"[]", "one JSON object"),
        (b'{"worktree": 3}', "must be an object"),
        (b'{"worktree": {"spares": true}}', "whole number"),
        (b'{"a": "\xe9"}', "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=range(7),
)
def test_a_bad_config_file_is_named_with_the_cause(repo, content, cause):
    (repo / config.REPO_FILE).write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        config.Config(repos.require(".").repo).get(settings.SPARES)


def test_trust_is_bound_to_the_content_and_the_environment_comes_first(repo):
    found, file = repos.require(".").repo, repo / config.REPO_FILE
    world.write(os.environ["HOME"], {".config/pcc/config.json": '{"notify.command": "mine"}'})
    file.write_text('{"notify": {"command": "theirs"}}')
    assert config.Config(found).get(shared.NOTIFY) == "mine"
    config.trust(found, file.read_bytes())
    assert config.Config(found).get(shared.NOTIFY) == "theirs"
    file.write_text('{"notify": {"command": "changed"}}')
    assert config.Config(found).get(shared.NOTIFY) == "mine"
    os.environ["PCC_NOTIFY_COMMAND"] = "set"
    assert config.Config(found).lookup(shared.NOTIFY) == ("set", "environment")


def test_a_batch_goes_on_past_an_error_and_exits_with_the_worst(repo, agents):
    agents.start(repo, "live", "--worktree")
    run("pcc-session", "create", "idle")
    done = run("pcc-session", "discard", "--json", "live", "unknown", "idle", status=2)
    assert [error["code"] for error in world.checked_records(done.stderr)] == ["kept", "not_found"]
    assert json.loads(done.stdout)["name"] == "idle"


def test_input_with_no_usable_record_is_a_usage_error(repo):
    assert records("pcc-session", "discard", "-") == []
    assert "no record" in run("pcc-session", "discard", "-", stdin='{"type":"x"}', status=2).stderr
    assert "line 1" in run("pcc-session", "discard", "-", stdin='{"name":', status=2).stderr


def test_wrong_usage_is_one_line(repo, agents):
    agents.start(repo, "a")
    for wrong in (
        ["lsit"],
        ["list", "--nope"],
        ["list", "--field", "nope"],
        ["list", "-C", "nowhere"],
    ):
        assert run("pcc-session", *wrong, status=2).stderr.count("\n") == 1


def test_a_closed_pipe_ends_a_tool_quietly(repo):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(["pcc-session", "create", "w"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert records("pcc-session", "workspaces")[0]["name"] == "w"


def test_a_table_shows_no_control_characters(repo, agents):
    agents.start(repo, "a")
    run("pcc-session", "send", "--to", "a", "\x1b[2Jgone")
    assert "\\x1b[2Jgone" in run("pcc-session", "events", "--table").stdout
