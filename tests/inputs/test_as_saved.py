"""A file gives the same result however it was saved, or a message that names the cause."""

import codecs
import json
import os
import subprocess
from pathlib import Path

import pytest

from pcc_claim import arguments
from pcc_common import config, inputs
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.vcs import ignore_rules
from pcc_front.install.integrations import MARK, lines
from pcc_front.settings_files.json_file import JsonFile
from pcc_review import texts, transcripts
from pcc_sandbox.templates import catalog
from pcc_task import settings as task_settings
from pcc_task.planning import plans, task_lists
from support import world

UNDERSTOOD = {
    "plain": str.encode,
    "mark": lambda text: text.encode("utf-8-sig"),
    "two marks": lambda text: f"\ufeff{text}".encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "blank lines": lambda text: f"\n\n{text}\n \n".encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}
NAMED = {
    "not UTF-8 text": lambda text: text.encode("latin-1"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "not (whole )?UTF-16 text": lambda text: text.encode("utf-16")[:-1],
}


def values(field="name", **options):
    return [item.value for item in inputs.expand(["-"], field, **options)]


def ignored():
    return list(ignore_rules.read("file").match_files(["café", "a.log", "b"]))


def template():
    world.write(os.environ["HOME"], {".config/pcc/templates/t.toml": Path("file").read_bytes()})
    return catalog.named(config.Config(None), "t").setup


FORMATS = {
    "config": ('{\n"a": "é"\n}\n', lambda: config.ConfigFile("file").get("a"), "é"),
    "settings": ('{\n"a": "é"\n}\n', lambda: JsonFile("file").get(["a"]), "é"),
    "template": ('setup = """\né\nb\n"""\n', template, ["é\nb"]),
    "ignore file": ("café\n*.log\n", ignored, ["café", "a.log"]),
    "tasks": (
        "- é\n  more\n- b\n",
        lambda: [p.text for p in task_lists.listed("-")],
        ["é\nmore", "b"],
    ),
    "plan": (
        "## Phase 1: é\ntext\n",
        lambda: plans.single(None, ["file"], "1", ".", ".").title,
        "Phase 1: é",
    ),
    "review text": ("é\nb\n", lambda: texts.given("-", "the text", 100), "é\nb"),
    "transcript": (
        "1\n0:01,5 --> 0:02\né\n\n2\n0:03 --> 0:04\nb\n",
        lambda: transcripts.parse(inputs.text("file", 1000)),
        [(1.5, 2, "é"), (3, 4, "b")],
    ),
    "names": ("é\nb\n", values, ["é", "b"]),
    "records": ('{"name": "é"}\n{"name": "b"}\n', values, ["é", "b"]),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_is_read_as_people_save_it(name, stdin):
    text, read, wanted = FORMATS[name]
    for how, save in UNDERSTOOD.items():
        Path("file").write_bytes(save(text))
        stdin(save(text))
        assert read() == wanted, how


@pytest.mark.parametrize("name", FORMATS)
def test_an_encoding_that_cannot_be_known_is_named(name, stdin):
    text, read, _ = FORMATS[name]
    for cause, save in NAMED.items():
        Path("file").write_bytes(save(text))
        stdin(save(text))
        if read is values and cause == "not UTF-8 text":
            # A file's name is whatever bytes it is.
            assert os.fsencode(read()[0]) == b"\xe9"
            continue
        with pytest.raises(UsageError, match=cause):
            read()


@pytest.mark.parametrize("name", ["ignore file", "tasks", "review text", "transcript"])
@pytest.mark.parametrize("end", ["\r", "\r\r\n"])
def test_old_and_doubled_line_ends_are_line_ends(name, end, stdin):
    text, read, wanted = FORMATS[name]
    Path("file").write_bytes(content := text.replace("\n", end).encode())
    stdin(content)
    assert read() == wanted


def test_an_edit_keeps_the_way_that_a_json_file_was_saved():
    for how, save in UNDERSTOOD.items():
        Path("file").write_bytes(save('{\n  "a": "\\ud83d"\n}\n'))
        file = JsonFile("file")
        file.put(["b"], file.get(["a"]))
        assert file.content == save('{\n  "a": "\\ud83d",\n  "b": "\\ud83d"\n}\n'), how


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{\n\u201ca\u201d: 1}", 'line 2: .*\u201c in place of "'),
        ("{'a': 1}", "' in place of"),
        ('{"a":\u00a01}', r"unseen character U\+00A0"),
        ('{\n\n# why\n"a": 1}', "line 3: .*a comment"),
        ('{"a": "b', r"\(unterminated string\)"),
    ],
)
def test_a_slip_in_json_is_named(text, cause):
    with pytest.raises(UsageError, match=cause):
        config.parse_json(text, "file")


def test_a_setting_from_an_env_file_with_crlf_loses_its_cr(monkeypatch):
    monkeypatch.setenv("PCC_TASK_AGENT", "codex\r")
    assert config.Config(None).get(task_settings.AGENT) == "codex"


@pytest.mark.parametrize(
    "content", [b"", b"a\n", b"a", b"a\r\nb\r\n", b"# caf\xe9\n\n\n", codecs.BOM_UTF8 + b"a\n"]
)
def test_a_profile_gets_a_line_and_gives_it_back(scratch, content):
    (path := scratch / "profile").write_bytes(content)
    lines.add(str(path), line := f"echo ours {MARK}".encode())
    assert path.read_bytes().startswith(content)
    assert path.read_bytes().splitlines()[-1] == line
    lines.drop(str(path))
    assert path.read_bytes() == content


def test_a_profile_in_utf_16_is_left_alone(scratch):
    (path := scratch / "profile").write_bytes(content := "a\n".encode("utf-16"))
    with pytest.raises(UsageError, match="is UTF-16"):
        lines.add(str(path), f"echo ours {MARK}".encode())
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    "content",
    [
        "Tonight\n=======\nAdd login\n\n---\nAdd search\n\x1a",
        "- Add login\n- \n- [ ]\n* * *\n- [✓] Old\n- Add search\n3.\n",
        "• Add login\n• Add search\n",
        "\ufeffAdd login\n\ufeffAdd search\n",
    ],
)
def test_what_only_lays_out_a_list_is_no_task(content, stdin):
    stdin(content.encode())
    assert [prompt.text for prompt in task_lists.listed("-")] == ["Add login", "Add search"]


@pytest.mark.parametrize(
    ("content", "zero"),
    [
        (b" a \n\tb\n", False),
        (b"\x1b[35m\x1b[Ka\x1b[m\x1b[K\nb\n", False),
        (b"\xef\xbb\xbfa\n\xef\xbb\xbfb\n", False),
        (b'{\t"name": "a"}\n{"name": true}\n{"name": "\\u0000"}\nb', False),
        (b"\xef\xbb\xbfa\0b\0", True),
        (b"a\r\nb\r\n", True),
    ],
)
def test_stdin_gives_the_names_that_were_meant(content, zero, stdin):
    stdin(content)
    assert values(zero=zero) == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "zero", "cause"),
    [
        (json.dumps([{"path": "a"}]).encode(), False, "a JSON list"),
        (json.dumps(["a", "b"]).encode(), False, "a JSON list"),
        (json.dumps(["a"], indent=2).encode(), False, "a JSON list"),
        (json.dumps({"path": "a"}, indent=2).encode(), False, "jq -c"),
        ("ab\n".encode("utf-16"), True, "Leave out -z"),
    ],
)
def test_stdin_that_would_pass_for_paths_is_refused(content, zero, cause, stdin):
    stdin(content)
    with pytest.raises(UsageError, match=cause):
        values("path", zero=zero)


def test_a_no_break_space_is_a_space_in_a_title():
    assert plans.title_of("Add\u00a0login") == "Add login"


def test_a_second_dash_finds_stdin_empty(stdin):
    stdin(b"a\n")
    assert [item.value for item in inputs.expand(["-", "b", "-"], "name")] == ["a", "b"]


def test_space_around_a_path_counts_only_if_the_file_has_it(repo, stdin):
    world.write(repo, {"odd ": ""})
    stdin(b"  README.md \nodd \n[id].tsx\n")
    (asked,) = arguments.read(Caller(None), ("-",), False)
    assert [pattern.path for pattern in asked.patterns] == ["README.md", "odd ", "[id].tsx"]


def test_subtitles_in_latin_1_are_kept_and_the_person_is_told(repo):
    world.write(repo, {"talk.srt": "1\n0:01 --> 0:02\né\n".encode("latin-1")})
    (review,) = world.records("pcc-review", "request", "--what", "Listen")
    done = world.run("pcc-review", "submit", review["id"], "--attach", "talk.srt")
    assert "talk.srt is not UTF-8" in done.stderr
    assert json.loads(done.stdout)["attachments"][0]["kind"] == "file"


def test_a_message_from_windows_arrives_with_plain_line_ends(repo):
    world.run("pcc-session", "create", "peer")
    send = ["pcc-session", "send", "--to", "peer", "-"]
    done = subprocess.run(send, input=UNDERSTOOD["utf-16"]("é\nb\n"), capture_output=True)
    assert json.loads(done.stdout)["text"] == "é\nb"
