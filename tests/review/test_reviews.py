import json
import os
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_review import answering, comments, transcripts
from pcc_review.attachments import Upload
from review.samples import PICTURE
from support import world

VTT = (
    "WEBVTT\n\nNOTE ignored\n\nfirst\n00:01.500 --> 00:03.000 align:start\n<v Ada>It &amp; I</v>\n"
)


def review(*arguments, **options):
    return world.records("pcc-review", *arguments, **options)


def ask(*flags, **options):
    return review("request", "--what", "Try it", *flags, **options)[0]["id"]


def sql(statement, *values):
    with sqlite3.connect(Path(os.environ["PCC_HOME"], "state.db")) as db:
        return db.execute(statement, values).fetchall()


def stored_files(scratch):
    return [path for path in (scratch / "pcc/reviews").rglob("*") if path.is_file()]


def test_a_report_goes_from_submitted_to_delivered_to_read(repo, agents, scratch):
    agents.start(repo, "first")
    session = agents.start(repo, "auth")
    notify = {"PCC_NOTIFY_COMMAND": f'echo "$PCC_MESSAGE" >{scratch}/x; mv {scratch}/x {scratch}/n'}
    request = ("request", "--what", "-", "--link", "http://localhost:3000/", "--task", "t")
    (card,) = review(*request, stdin="Try café\r\n", cwd=session["path"], env=notify)
    assert card["url"] == f"http://127.0.0.1:4747/reviews/{card['id']}"
    assert (card["what"], card["state"], card["session"]) == ("Try café", "open", "auth")
    assert (card["workspace_id"], card["path"]) == (session["workspace_id"], session["path"])
    world.eventually((scratch / "n").exists)
    assert (scratch / "n").read_text() == f"auth asks for a review: Try café {card['url']}\n"
    assert review("wait", card["id"], "--timeout", "0.1", status=1) == [card]
    assert "no report yet" in world.run("pcc-review", "report", card["id"], status=1).stderr

    waiting = subprocess.Popen(
        ["pcc-review", "wait", card["id"]], stdout=subprocess.PIPE, text=True
    )
    try:
        answer = ("--verdict", "changes", "--text", "-", "--comment", "a:b.py:-3-4", "Why?")
        (sent,) = review("submit", card["url"], *answer, stdin="Too wide\n")
        (got,) = world.checked_records(waiting.communicate(timeout=60)[0])
    finally:
        waiting.kill()
    assert (sent["state"], got["state"], got["text"]) == ("submitted", "delivered", "Too wide")
    assert got["comments"] == [
        {"path": "a:b.py", "line": 3, "end_line": 4, "side": "old", "text": "Why?"}
    ]
    inbox = ("pcc-session", "inbox", "--session", "auth", "--peek")
    assert [event["data"] for event in world.records(*inbox)] == [{"review_id": card["id"]}]

    assert review("report", card["id"], "--peek")[0]["state"] == "delivered"
    assert "a:b.py:3-4 (before" in world.run("pcc-review", "report", card["id"], "--table").stdout
    first, again = review("report", card["id"], card["id"])
    assert (first["state"], first["reads"], again) == ("read", 1, first | {"reads": 2})
    assert len(world.records(*inbox)) == 1, "another session's reading took the notice away"
    review("report", card["id"], cwd=session["path"])
    assert world.records(*inbox) == []
    kinds = [event["kind"] for event in world.records("pcc-session", "events")]
    assert kinds[-3:] == ["review_requested", "review_submitted", "report"]
    assert "answered" in world.run("pcc-review", "cancel", card["id"], status=1).stderr


def test_a_comment_needs_a_file_that_is_or_was_there(repo):
    world.commit(repo, {"deleted.py": ""})
    (repo / "deleted.py").unlink()
    (card,) = review("request", "--what", "Look")
    submit = ("pcc-review", "submit", card["id"], "--comment", "deleted.py:-1", "Why?")
    assert "no file '*.py'" in world.run(*submit, "--comment", "*.py:1", "?", status=2).stderr
    done = world.run(*submit, "--outdated", "moved.py:2", "x = 1", "Rename it", "--table")
    assert "moved.py:2 (outdated)\n  > x = 1\n  Rename it" in done.stdout


def test_attachments_are_copied_and_known_by_their_content(scratch):
    files = {
        "shot.txt": PICTURE,
        "page.png": "<svg onload='alert(1)'/>",
        "talk": VTT.encode("utf-16"),
        "screen": b"\x1a\x45\xdf\xa3" + bytes(3 << 20),
        "core": b"\0\xff",
    }
    world.write(scratch, files | {"pcc/board/url": "http://127.0.0.1:5000/\n"})
    flags = [word for name in files for word in ("--attach", name)]
    (report,) = review("submit", ask(), *flags, "--frame", "shot.txt", "1:05.5", "Here")
    attached = world.checked_records("\n".join(map(json.dumps, report["attachments"])))
    assert [(a["kind"], a["media_type"]) for a in attached] == [
        ("image", "image/png"),
        ("file", "text/plain"),
        ("transcript", "text/plain"),
        ("recording", "video/webm"),
        ("file", "application/octet-stream"),
        ("frame", "image/png"),
    ]
    for it in attached:
        assert Path(it["path"]).read_bytes() == (scratch / it["name"]).read_bytes()
        assert it["bytes"] == os.path.getsize(it["path"])
        assert it["url"] == f"http://127.0.0.1:5000/attachments/{it['id']}"
    assert attached[2]["segments"] == [
        {"start_seconds": 1.5, "end_seconds": 3, "text": "Ada: It & I"}
    ]
    assert (attached[5]["time_seconds"], attached[5]["note"]) == (65.5, "Here")
    assert review("attachment", attached[0]["id"]) == attached[:1]


def test_a_refused_submission_stores_nothing_and_can_be_made_again(scratch):
    world.write(
        scratch, {"ok.png": PICTURE, "big.png": PICTURE + bytes(10 << 20), "t": "x", "none": ""}
    )
    card = ask()
    for uploads, said in [
        ([Upload("/dev/zero")], "over 10 MiB"),
        ([Upload("missing")], "cannot attach"),
        ([Upload("none")], "is empty"),
        ([Upload("t", 1, "")], "not an image"),
        ([Upload("t")] * 20, "20 attachments"),
    ]:
        draft = answering.Draft(None, "", [], [Upload("ok.png"), *uploads])
        with pytest.raises(UsageError, match=said):
            answering.submit(Caller(), card, draft)
        assert stored_files(scratch) == []
    for flags, said in [
        (("--attach", "big.png"), "over 10 MiB"),
        (("--text", "-"), "over 50,000"),
    ]:
        submit = ("pcc-review", "submit", card, "--attach", "ok.png", *flags)
        assert said in world.run(*submit, status=2, stdin="é" * 200_000).stderr
        assert stored_files(scratch) == []
    for nothing in ((), ("--verdict=comment", "--text= ")):
        assert "empty" in world.run("pcc-review", "submit", card, *nothing, status=2).stderr
    bad_link = ("pcc-review", "request", "--what", "x", "--link", "javascript:alert(1)")
    assert "not a link" in world.run(*bad_link, status=2).stderr
    assert review("submit", card, "--verdict", "approve")[0]["verdict"] == "approve"


def test_a_submission_that_is_killed_leaves_the_review_open(scratch):
    card = ask()
    os.mkfifo(scratch / "slow")
    world.write(scratch, {"ok.png": PICTURE})
    cut = subprocess.Popen(["pcc-review", "submit", card, "--attach", "ok.png", "--attach", "slow"])
    try:
        world.eventually(lambda: stored_files(scratch))
    finally:
        cut.kill()
        cut.wait()
    (report,) = review("submit", card, "--attach", "ok.png")
    assert stored_files(scratch) == [Path(report["attachments"][0]["path"])]


def test_of_those_who_race_one_submits_and_one_takes(scratch):
    world.write(scratch, {"ok.png": PICTURE})
    card = ask("--box", "b-1")
    other = ask("--box", "b-2")
    review("submit", other, "--text", "x")

    def race(*arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        runs = [subprocess.Popen(["pcc-review", *arguments], **pipes) for _ in range(4)]
        return world.checked_records("".join(run.communicate()[0] for run in runs))

    (sent,) = race("submit", card, "--attach", "ok.png")
    assert Path(sent["attachments"][0]["path"]).read_bytes() == PICTURE
    assert [(r["id"], r["state"]) for r in race("take", "--box", "b-1")] == [(card, "delivered")]
    assert [r["id"] for r in review("list", "--state", "submitted")] == [other]


def test_a_report_that_reached_no_agent_is_still_to_be_handed_over():
    card = ask()
    review("submit", card, "--text", "x")
    gone, pipe = os.pipe()
    os.close(gone)
    for verb in (["take"], ["wait", card], ["report", card]):
        subprocess.run(["pcc-review", *verb], stdout=pipe, check=True)
    os.close(pipe)
    assert "submitted" in world.run("pcc-review", "wait", card, "--table").stdout
    assert [(r["id"], r["reads"]) for r in review("take")] == [(card, 0)]


def test_an_agent_takes_no_report_that_another_is_waiting_for(repo, agents):
    agents.start(repo, "first")
    path, supervised = agents.start(repo, "auth")["path"], {"PCC_AGENT_ID": "g-1"}
    of_session, of_agent = ask(cwd=path), ask(env=supervised)
    for card in (of_session, of_agent):
        review("submit", card, "--text", "x")
    assert review("take") == []
    assert [r["id"] for r in review("take", cwd=path)] == [of_session]
    assert [r["id"] for r in review("take", env=supervised)] == [of_agent]

    # Its turn may yet fail, so the report must outlast the usual seven days.
    world.run("pcc-review", "report", of_agent, "--table", env=supervised)
    ((reads, end),) = sql("SELECT reads, expires_at FROM reviews WHERE id = ?", of_agent)
    assert (reads, round((end - time.time()) / 86400)) == (1, 30)
    relabel = ("pcc-review", "request", "--what=x", "--label=agent=codex")
    assert "another key" in world.run(*relabel, env=supervised, status=2).stderr


def test_listing_goes_by_repository_and_label_and_a_cancelled_review_ends_a_wait(repo, scratch):
    foreign = ask(cwd=world.make_repo(scratch / "other"))
    loose = ask("--label", "account=a", cwd=scratch)
    mine = ask(env={"PCC_AGENT_ID": "g-1"})

    def listed(*flags, **options):
        return [r["id"] for r in review("list", *flags, **options)]

    assert listed() == [loose, mine]
    assert listed(cwd=scratch) == [foreign, loose, mine]
    assert (listed("--label", "account=a"), listed("--label", "agent=g-1")) == ([loose], [mine])
    assert review("cancel", "-", stdin=f"{mine}\n")[0]["state"] == "cancelled"
    assert review("wait", mine, status=1)[0]["state"] == "cancelled"
    assert "cancelled" in world.run("pcc-review", "submit", mine, "--text", "x", status=1).stderr


def test_a_report_is_kept_for_seven_days_once_read_and_longer_until_then(scratch):
    world.write(scratch, {"ok.png": PICTURE})
    read, unread = ask(), ask()
    attachment = review("submit", read, "--attach", "ok.png")[0]["attachments"][0]
    review("submit", unread, "--text", "x")
    review("report", read)
    days = [round((end - time.time()) / 86400) for (end,) in sql("SELECT expires_at FROM reviews")]
    assert days == [7, 30]
    sql("UPDATE reviews SET expires_at = expires_at - 8 * 86400")
    assert "expired" in world.run("pcc-review", "report", read, status=2).stderr
    world.run("pcc-review", "attachment", attachment["id"], status=2)
    assert [r["id"] for r in review("cleanup", "--dry-run")] == [read]
    assert stored_files(scratch)
    review("cleanup")
    assert (stored_files(scratch), sql("SELECT id FROM reviews")) == ([], [(unread,)])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("gap", ["\n", "", " \n\n"])
def test_subrip_is_read_however_its_lines_end(end, gap):
    first, second = "00:00:01,000 --> 00:00:02,500", "01:00:00,000 --> 01:00:01,000"
    text = f"1\n{first}\n<i>a</i> < b\nc\n{gap}2\n{second}\n42".replace("\n", end)
    assert transcripts.is_one(text)
    assert transcripts.parse(text) == [(1, 2.5, "a < b c"), (3600, 3601, "42")]


@pytest.mark.parametrize("place", ["a.py", "a.py:0", "a.py:5-2", ":3", "a.py:x"])
def test_a_comment_needs_a_real_line(place):
    with pytest.raises(UsageError, match="not a place"):
        comments.parse([(place, "text")], ())
