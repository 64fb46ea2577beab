import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from pcc_common.errors import PccError
from pcc_sandbox.native.pipes import PipeChannel
from pcc_sandbox.state import box_log
from support import world


def test_logs_are_searched_and_paged_after_the_box_has_ended(tool, box):
    tool.sh(box, "seq 1 5")
    tool.sh(box, "echo plumbing", "--no-log")
    tool.sh(box, r"printf 'error: \377\n\n' >&2")
    assert len(tool.show(box)["steps"]) == 2
    tool.ask("kill", "web")

    assert tool.lines(box) == ["1", "2", "3", "4", "5", "error: \ufffd", ""]
    [found] = tool.ask("logs", "web", "--grep", r"^err\w+")
    assert (found["step"], found["stream"]) == (2, "stderr")
    assert tool.lines(box, "--step", 1, "--limit", 2) == ["4", "5"]
    assert tool.lines(box, "--limit", 3) == ["5", "error: \ufffd", ""]
    pages, cursor = [], "0"
    while page := tool.ask("logs", "web", "--grep", "[^3]", "--cursor", cursor, "--limit", 2):
        pages.append([line["text"] for line in page])
        cursor = page[-1]["cursor"]
    assert pages == [["1", "2"], ["4", "5"], ["error: \ufffd"]]
    assert len(tool.lines(box, "--since", "1h")) == 7
    assert tool.lines(box, "--since", "2999-01-01T00:00:00Z") == []


def test_follow_goes_on_until_the_box_ends(tool, box):
    argv = ["pcc-sandbox", "logs", "--follow", "--field", "text", "web"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as follower:
        tool.sh(box, "echo in front")
        assert follower.stdout.readline() == "in front\n"
        tool.detach(box, "echo behind; sleep 900")
        assert follower.stdout.readline() == "behind\n"
        tool.ask("kill", "web")
        assert follower.stdout.read() == ""
    assert follower.returncode == 0


def test_followers_of_one_large_step_each_get_every_line_once(tool, box):
    step = tool.detach(box, "seq 1 800000")
    with ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(world.run, "pcc-sandbox", "attach", "web", step["id"]) for _ in range(3)
        ]
    expected = "".join(f"{n}\n" for n in range(1, 800001))
    assert all(run.result().stdout == expected for run in runs)


def test_a_secret_is_masked_when_it_is_split_or_has_several_lines(tool, box):
    script = 'printf %s "${KEY%????}"; sleep 0.1; echo "-two"'
    tool.sh(box, script, "--env", "KEY", env={"KEY": "secret-line-one\nsecret-line-two"})
    assert tool.lines(box) == ["***", "***"]


def test_a_stream_past_the_limit_is_cut_with_a_notice(monkeypatch):
    monkeypatch.setattr(box_log, "LIMIT", 6)
    log = box_log.Journal("box-1")
    for offset in (0, 4, 8):
        log.add(1, 1, offset, b"abc\n", at=0, secrets=[], to_the_end=False)
    kept = b"".join(chunk.data for chunk in log.after(0, None))
    assert kept == b"abc\nabc\npcc-sandbox: the log keeps no more of this stream.\n"


def test_a_person_is_shown_no_control_characters(tool, box):
    tool.sh(box, r"printf '\033[31mred\033[0m \033]0;title\007bell\007\n10%%\r100%%\r\n'")
    shown = tool.run("logs", "web", "--table").stdout.decode()
    assert shown == "1 | red bell\\x07\n1 | 100%\n"


def test_a_step_whose_caller_was_killed_is_lost_and_a_closed_pipe_stops_one(tool, box):
    argv = ["pcc-sandbox", "exec", "web", "--", "sh", "-c", "while echo y; do sleep 0.05; done"]
    for end in (lambda run: run.kill(), lambda run: run.stdout.close()):
        with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as run:
            run.stdout.readline()
            end(run)
    assert [step["state"] for step in tool.show(box)["steps"]] == ["lost", "stopped"]


def test_a_call_to_a_box_whose_folder_has_just_gone_says_that_it_has_ended(scratch):
    with pytest.raises(PccError, match="has just ended"):
        PipeChannel(str(scratch / "gone"))
