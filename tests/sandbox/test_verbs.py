import json
import os

import pytest

from pcc_sandbox.network import hosts
from support import world


def names(records):
    return [record["name"] for record in records]


def test_boxes_are_found_by_label_and_killed_through_a_pipe(tool, box):
    tool.create("--name", "a", "--label", "ci=1", "--label", "job=x=y")
    tool.create("--name", "b", "--label", "ci=2")
    assert names(tool.ask("list", "--label", "job=x=y", "--label", "ci=1")) == ["a"]
    piped = world.run("sh", "-c", "pcc-sandbox list --label ci=1 | pcc-sandbox kill -")
    assert names(world.checked_records(piped.stdout)) == ["a"]
    assert names(tool.ask("list")) == ["web", "b"]
    assert names(tool.ask("kill", "nobody", "b", status=2)) == ["b"]
    assert names(tool.ask("list", "--all")) == ["web", "a", "b"]


def test_a_name_is_free_again_once_its_box_has_ended(tool, box):
    assert "already named web" in tool.refusal("create", "--name", "web", status=2)
    tool.ask("kill", "web")
    second = tool.create("--name", "web")
    assert tool.ask("show", "web")[0]["id"] == second["id"]
    assert tool.show(box)["state"] == "killed"


def test_show_has_metrics_and_steps(tool, box):
    tool.sh(box, "head -c 300000 /dev/urandom >file; exit 4", "--note", "fill", status=4)
    shown = tool.show(box)
    assert shown["metrics"]["disk_bytes"] > 300000
    assert shown["metrics"]["memory_bytes"] > 0
    [step] = world.checked_records(json.dumps(shown["steps"][0]))
    assert (step["note"], step["exit_code"], step["cwd"]) == ("fill", 4, box["workdir"])
    assert b"fill" in tool.run("show", "web", "--table").stdout


def test_cleanup_forgets_only_what_ended_before_the_retention(tool, box, scratch):
    expired = tool.create("--name", "old", "--timeout", "0.1")
    kept = world.eventually(lambda: tool.show(expired)["kept_in"])
    tool.lines(expired)
    assert tool.ask("cleanup") == []
    at_once = {"PCC_SANDBOX_RETENTION": "0"}
    assert names(tool.ask("cleanup", "--dry-run", env=at_once)) == ["old"]
    assert os.path.isdir(kept)
    assert names(tool.ask("cleanup", env=at_once)) == ["old"]
    assert not os.path.exists(kept)
    assert not list(scratch.glob(f"pcc/box-logs/{expired['id']}*"))
    assert names(tool.ask("list", "--all")) == ["web"]


def test_the_provider_is_the_flag_the_variable_the_setting_a_key_or_the_first_local(
    native, tool, scratch
):
    def chosen(status=0, **env):
        return names(p for p in tool.ask("providers", env=env, status=status) if p["chosen"])

    del os.environ["SANDBOX_PROVIDER"]
    reasons = [provider["reason"] for provider in tool.ask("providers")]
    assert reasons[0] is None
    assert "DOCKER_HOST" in reasons[1]
    assert "E2B_API_KEY" in reasons[2]
    assert chosen() == ["native"]
    assert chosen(E2B_API_KEY="key") == ["e2b"]
    world.write(scratch, {"home/.config/pcc/config.json": '{"defaultProvider": "docker"}'})
    assert chosen(status=1, E2B_API_KEY="key") == []
    assert "cannot reach Docker" in tool.refusal("create", status=3)
    assert chosen(SANDBOX_PROVIDER="native") == ["native"]
    done = tool.run("create", "--provider", "native", env={"SANDBOX_PROVIDER": "e2b"})
    assert b"The network is open" in done.stderr


def test_an_untrusted_repository_cannot_choose_the_provider(native, tool, repo):
    del os.environ["SANDBOX_PROVIDER"]
    world.write(repo, {".parallel-cc.json": '{"defaultProvider": "e2b"}'})
    assert tool.create()["provider"] == "native"


def test_bad_input_gets_one_line_with_the_way_out(tool, box):
    cases = [
        (["create", "--provider", "cloud"], 2, "There are: native"),
        (["create", "--timeout", "0"], 2, "Give 1s"),
        (["create", "--name", "-"], 2, "cannot name a box"),
        (["create", "--label", "x"], 2, "KEY=VALUE"),
        (["create", "--allow-host", "a b"], 2, "not a host"),
        (["create", "--allow-host", "localhost"], 2, "one port"),
        (["exec", "nobody", "--", "true"], 125, "list --all"),
        (["exec", "--env", "UNSET", "web", "--", "true"], 125, "Export it"),
        (["exec", "--env", "a;b=1", "web", "--", "true"], 125, "NAME=VALUE"),
        (["exec", "--detach", "--no-log", "web", "--", "true"], 125, "Drop --no-log"),
        (["exec", "web"], 125, "--help"),
        (["attach", "web", "5"], 125, "no step 5"),
        (["logs", "web", "--grep", "("], 2, "not a regular expression"),
        (["logs", "web", "--since", "noon"], 2, "not a time"),
        (["extend", "web", "soon"], 2, "not a duration"),
    ]
    for arguments, status, words in cases:
        [line] = tool.run(*arguments, status=status).stderr.decode().splitlines()
        assert words in line
    assert tool.show(box)["steps"] == []


@pytest.mark.parametrize(
    ("given", "entry"),
    [
        ("API.example.com", "api.example.com"),
        ("*.example.com:8443", "*.example.com:8443"),
        ("https://user:password@example.com/v1?x", "example.com:443"),
        ("http://[::1]:8080/", "[::1]:8080"),
    ],
)
def test_a_host_is_taken_from_a_url_without_its_password(given, entry):
    assert hosts.parse(given) == entry
