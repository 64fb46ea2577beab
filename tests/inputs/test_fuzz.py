"""Each parser that we wrote, on noise made of its own tokens: only our errors come out.

For a long run with fresh seeds: PCC_FUZZ=20000 bin/test tests/inputs/test_fuzz.py
"""

import base64
import io
import json
import os
import re
import shlex
import tarfile
import warnings
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from pcc_claim import globs
from pcc_common import config, inputs
from pcc_common import settings as known_settings
from pcc_common.errors import PccError, UsageError
from pcc_common.state import store
from pcc_common.system import clock, files
from pcc_common.vcs import ignore_rules
from pcc_front.init import ecosystems, node, proposal, task_runners
from pcc_front.init.project import Folder
from pcc_front.install.integrations import MARK, lines
from pcc_front.settings_files.json_file import JsonFile
from pcc_merge import resolver
from pcc_merge.resolver import hunks
from pcc_merge_watch import crontab
from pcc_review import comments, transcripts
from pcc_sandbox.channels.base64_channel import Armour
from pcc_sandbox.provider import STDERR, STDOUT
from pcc_sandbox.providers import cloudflare
from pcc_sync.pull import fetching
from pcc_sync.push import packing
from pcc_sync.remote import compression, remote_side
from pcc_sync.remote.transport import Broken
from pcc_task import agents, masking
from pcc_task.planning import annotations, ordering, plans, task_lists
from pcc_task.state import tasks

LONG = int(os.environ.get("PCC_FUZZ", "0"))
ODD = ["\n", "\r", " ", "\t", "\0", "\ufeff", "\u2028", "é", "İ", "\u017f", "²", "😀", "\\", '"']


def fuzz(*strategies, share=1.0):
    """SHARE is less for a parser that runs a process or writes a file."""
    options = settings(
        max_examples=int((LONG or 40) * share),
        derandomize=not LONG,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: options(given(*strategies)(test))


def noise(*tokens, odd=ODD, most=14):
    return st.lists(st.sampled_from([*tokens, *odd]), max_size=most).map("".join)


def in_pieces(data, cuts):
    ends = sorted(min(cut, len(data)) for cut in cuts)
    return [data[a:b] for a, b in zip([0, *ends], [*ends, len(data)], strict=True)]


def damaged(data, edits):
    data = bytearray(data)
    for at, new in edits:
        data[at % len(data) : at % len(data) + len(new)] = new
    return bytes(data)


CUTS = st.lists(st.integers(0, 200), max_size=6)
EDITS = st.lists(st.tuples(st.integers(0, 3000), st.binary(max_size=3)), max_size=3)
JSON = ("{", "}", "[", "]", ":", ",", "1", "null", "true", '"a"', '"\\ud800"', '"\\u0000"')
SAVED = st.lists(
    st.sampled_from([b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"\0", b"\0\0", b"\xd8", b"\xe9"])
    | st.sampled_from([b"a", b"\n", b"\r", b'"', b"\\", b"0", b'{"name":', b"1}", b"[", b"\\400"]),
    max_size=10,
).map(b"".join)


@fuzz(noise(*"0123456789.dhms-e", "999999999", odd=[" ", "²", "\n"], most=6))
def test_a_duration_is_refused_or_can_be_said_and_read_again(text):
    with suppress(UsageError):
        assert 0 <= (seconds := clock.parse_duration(text)) <= clock.FOREVER
        assert 0 <= seconds - clock.parse_duration(clock.span(seconds)) < 86400


@fuzz(SAVED)
def test_what_decodes_can_be_stored(data):
    with suppress(UsageError):
        assert b"\0" not in files.decode(data, "file").encode()


@fuzz(SAVED, st.booleans())
def test_an_item_on_stdin_can_be_a_name(stdin, data, zero):
    stdin(data)
    with suppress(UsageError), warnings.catch_warnings(action="error"):
        assert all("\0" not in it.value for it in inputs.expand(["-"], "name", zero=zero))


@fuzz(st.lists(st.binary(min_size=1, max_size=5).filter(lambda name: b"\0" not in name)))
def test_a_name_that_git_quoted_comes_back_whole(stdin, names):
    stdin(b"".join(b'"%b"\n' % b"".join(b"\\%03o" % byte for byte in name) for name in names))
    assert [os.fsencode(it.value) for it in inputs.expand(["-"], "path")] == names


@fuzz(noise(*JSON, "http://", "$", ".", "e", "'", most=8))
def test_a_setting_is_taken_or_refused_by_name(text):
    values = [text]
    with suppress(UsageError):
        values.append(config.parse_json(text, "file"))
    for setting in known_settings.known().values():
        for value in values:
            try:
                config.checked(setting, value, "file")
            except UsageError as error:
                assert setting.key in str(error)


VALUES = st.recursive(
    st.sampled_from([None, 1, "", "é", "\ud800", "}"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@fuzz(st.dictionaries(st.sampled_from("ab"), VALUES), noise(odd=" \t\r\n", most=3), VALUES)
def test_the_json_editor_sets_a_value_in_any_layout_or_changes_nothing(document, space, value):
    text = space + json.dumps(document, separators=(f"{space},{space}", f"{space}:")) + space
    Path("file").write_bytes(text.encode())
    file = JsonFile("file")
    try:
        file.put(["a", "b"], value)
    except UsageError:
        assert file.content == file.original
        assert not isinstance(document["a"], dict | None)
    else:
        assert json.loads(file.content) == document | {
            "a": (document.get("a") or {}) | {"b": value}
        }


@fuzz(noise(*JSON, '"prompt"', '"name"', "- ", "1. ", "[x]", "#", "```", "===", "a", "\n", "  "))
def test_each_task_of_a_list_has_a_text_and_a_title(stdin, text):
    stdin(text.encode())
    with suppress(UsageError):
        for prompt in task_lists.listed("-"):
            assert prompt.text.strip()
            assert prompt.title.isprintable()


@fuzz(noise("\n- ", "\n1. ", "[x] ", " (name: ", " (after: ", "after=", *"ab1),;#`[]", " and "))
def test_a_plan_is_refused_or_has_each_task_in_one_round(stdin, text):
    stdin(text.encode())
    with suppress(UsageError), closing(store.connect()) as db:
        prompts = task_lists.listed("-")
        order = ordering.resolve(db.require(tasks.SCHEMA), "repo", prompts)
        place = {index: n for n, each in enumerate(order.rounds) for index in each}
        assert sorted(place) == list(range(len(prompts)))
        assert all(place[e] < place[n] for n, earlier in enumerate(order.after) for e in earlier)


@fuzz(noise(" (", "name:", "after:", *"a)[],;*` "))
def test_text_with_no_annotation_stays_as_it_is(item):
    found = annotations.split(item)
    assert found.text == item or re.search(r"(name|after)\W*[:=]", item, re.I)
    assert item.startswith(found.text.partition("\n")[0])


@fuzz(noise("## ", "phase", "pha\u017fe", " 1", "01", ".", "**", "```", "---\n", "[ ]", "\n"))
def test_a_phase_that_is_found_has_a_heading(stdin, plan):
    stdin(plan.encode())
    with suppress(UsageError):
        assert re.match("phase", plans.single(None, ["-"], "1", ".", "nowhere").title, re.I)


@fuzz(noise("test", "packages", "define", "endef", "alias", "\n", *":=#-[],'*+$@", "  "))
def test_a_target_or_a_workspaces_glob_is_a_piece_of_its_file(text):
    for parse in (task_runners.make_targets, task_runners.just_recipes, node.pnpm_globs):
        assert all(name in text and "\n" not in name for name in parse(text))


MANIFESTS = {
    "package.json": '{"workspaces":@,"scripts":{"test":@},"packageManager":@,"dependencies":@}',
    "a/package.json": '{"name":@,"scripts":@,"main":@,"exports":@}',
    "pyproject.toml": "project.optional-dependencies=@\ndependency-groups.dev=@\n"
    "tool.uv.default-groups=@\ntool.poetry.group=@\n",
}
VALUES = ["1", "true", '""', '"pytest"', '"a\'b"', '["*"]', '["[", 1]', "[[]]", "{}", "[{}]"]


@fuzz(st.lists(st.sampled_from(VALUES), min_size=4, max_size=4), st.sampled_from(node.LOCKS))
def test_a_manifest_with_values_of_any_type_gives_sound_commands(repo, values, lock):
    for name, text in MANIFESTS.items():
        files.replace(str(repo / name), (text.replace("@", "%s") % tuple(values)).encode())
    for python_lock in ("uv.lock", "poetry.lock"):
        top = Folder(str(repo), frozenset([*MANIFESTS, lock, python_lock, "test_a.py"]))
        found = proposal.commands(top, ecosystems.parts(top))
        assert shlex.split(found["land.test"])
        assert shlex.split(found["worktree.postCreate"])


GLOB = noise(*"ab.*?[]!^-{},/\\", "**", "[:alpha:]", odd=["\n", "é"], most=8)


@fuzz(GLOB, GLOB)
def test_globs_overlap_both_ways_or_neither(one, other):
    with suppress(UsageError):
        ours, theirs = globs.parse(one), globs.parse(other)
        assert globs.overlap(ours, theirs) == globs.overlap(theirs, ours)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@fuzz(
    noise(*"ab.***?[]!^-/\\", "[ab]", "[!a]", "[.-9]", odd=[], most=8),
    st.lists(noise(*"aab./]", odd=[], most=7), min_size=8, max_size=8),
)
def test_an_ignore_rule_matches_what_pathspec_alone_matches(rule, names):
    with suppress(UsageError):
        ours, theirs = ignore_rules.parse([rule], "file"), GitIgnoreSpec.from_lines([rule])
        assert list(ours.match_files(names)) == list(theirs.match_files(names))


def test_a_named_class_in_an_ignore_rule_is_as_for_git():
    rules = ignore_rules.parse(["key[[:digit:]_]", "x[![:upper:]]"], "file")
    assert list(rules.match_files(["key1", "key_", "keyd", "xA", "xa"])) == ["key1", "key_", "xa"]
    with pytest.raises(UsageError, match="is not understood"):
        ignore_rules.parse(["[z-a]"], "file")


@fuzz(noise("0:01 --> 0:02\n", "1", ":", ",", "-->", "<v a>", "<", "&#", "9" * 5000, "&amp;", "\n"))
def test_a_transcript_gives_segments_that_can_be_stored(text):
    for segment in transcripts.parse("0:01 --> 0:02\n" + text):
        json.dumps(segment, allow_nan=False, ensure_ascii=False).encode()


@fuzz(noise(*"a:-019", ":1", most=6))
def test_a_comment_is_on_a_range_of_lines(place):
    with suppress(UsageError):
        (comment,) = comments.parse([(place, "text")])
        assert 0 < comment.line <= comment.end_line


@fuzz(noise("a", "#", "\r\n", MARK[:-1], odd="\n\r é"), share=0.25)
def test_a_profile_is_as_it_was_after_our_line_has_come_and_gone(scratch, text):
    (path := scratch / "profile").write_bytes(text.encode())
    for word in ("old", "new"):
        lines.add(str(path), f"{word} {MARK}".encode())
    assert lines.find(str(path)) == [f"new {MARK}".encode()]
    lines.drop(str(path))
    assert path.read_bytes() == text.encode()


@fuzz(noise("* a", f"\n# {crontab.MARK}\n", "%", "\udce9", odd="\n\r \f\u2028"), share=0.125)
def test_a_crontab_is_as_it_was_after_our_line_has_come_and_gone(scratch, text):
    program = f'#!/bin/sh\ncd "{scratch}"; if [ "$1" = -l ]; then cat table; else cat >table; fi\n'
    files.replace(str(scratch / "bin/crontab"), program.encode(), mode=0o777)
    (table := scratch / "table").write_bytes(before := os.fsencode(text + "\n"))
    crontab.put(line := f"* * * * * poll {crontab.MARK}")
    assert table.read_bytes() == before + line.encode() + b"\n"
    crontab.put(None)
    assert table.read_bytes() == before


EVENTS = [
    '{"type":"assistant","message":{"id":@,"usage":{"input_tokens":1},'
    '"content":[{"type":"text","text":@},{"type":"tool_use","name":@,"input":@}]}}',
    '{"type":"user","message":{"content":[@]}}',
    '{"type":"result","total_cost_usd":@,"is_error":true,"result":@,"status":@,"stats":@}',
    '{"type":"item.completed","item":{"type":"agent_message","text":@}}',
    '{"type":"item.completed","item":{"type":"file_change","changes":[{"kind":@}]}}',
    '{"type":"turn.completed","usage":{"input_tokens":@,"output_tokens":@}}',
    '{"type":"message","role":"assistant","content":@}',
    '{"type":@,"message":@,"error":@}',
]
FIELDS = ['"a\\n\\ud83d"', '"\\u001b[1m\\r"', "null", "-1", "NaN", "1e999", "[]", '{"a":1}', "2"]


@fuzz(st.sampled_from(EVENTS), st.lists(st.sampled_from(FIELDS), min_size=4, max_size=4))
def test_whatever_an_agent_prints_its_report_can_be_stored(line, fields):
    for field in fields:
        line = line.replace("@", field, 1)
    for agent in map(agents.named, ("claude", "codex", "gemini")):
        said = agents.progress(agent, line, report := agents.Report())
        assert b"\n" not in "".join(said).encode()
        f"{report.summary}{report.error}{report.model}".encode()
        assert 0 <= report.cost(agent.prices(report.model)) < 1e12


SECRETS = {"abcabcab": "A", "abcabcabxy/": "B", "bxy/zzzz": "C"}


@fuzz(noise(*SECRETS, "abc", "ab", "xy/", "zzzz", "%2F", "YWJjYWJjYWI", odd="\né"), CUTS)
def test_a_secret_is_masked_alike_wherever_the_stream_is_cut(text, cuts):
    secrets = masking.Secrets(SECRETS)
    stream = masking.Lines(secrets)
    found = [line for piece in in_pieces(text.encode(), cuts) for line in stream.feed(piece)]
    assert [*found, *stream.finish()] == secrets.mask(text).splitlines()
    assert not any(secret in line for secret in SECRETS for line in found)


@fuzz(st.lists(st.binary(min_size=1, max_size=20), max_size=3), CUTS, EDITS)
def test_armoured_output_survives_any_cuts_and_garbage_is_named(chunks, cuts, edits):
    armour = Armour()
    mark = armour.argv[-1].encode()
    out = b"".join(base64.b64encode(chunk) + b".\n" for chunk in [*chunks, mark])
    err = (STDERR, base64.b64encode(mark + b"007").decode() + ".\n")
    texts = [(STDOUT, piece.decode()) for piece in in_pieces(out, cuts)]
    assert [data for _, data in armour.unwrap([*texts, err])] == chunks
    assert armour.status == 7
    with suppress(PccError):
        list(armour.unwrap([(STDOUT, damaged(out, edits).decode("latin-1")), err]))


@fuzz(st.binary(max_size=30), st.sampled_from(["\n", "\r\n"]), CUTS, EDITS)
def test_server_sent_events_survive_any_cuts_and_end_at_garbage(output, end, cuts, edits):
    text = f": ping\n\nevent: stdout\ndata: {base64.b64encode(output).decode()}\n\n"
    data = (text + "event: exit\ndata: {}\n\n").replace("\n", end).encode()

    def events(content):
        asked, kind = httpx2.Request("POST", "http://localhost"), "text/event-stream"
        reply = httpx2.Response(200, content=content, headers={"content-type": kind}, request=asked)
        return list(cloudflare._events(reply))

    assert events(iter(in_pieces(data, cuts))) == [
        ("stdout", output.decode("latin-1")),
        ("exit", "{}"),
    ]
    assert len(events(damaged(data, edits))) <= 3


@fuzz(noise("//", "\n", "./", "a", "-rw-r--r-- 1 2.5 -3 4", "/", " 9"))
def test_a_far_listing_gives_stamps_or_is_called_broken(text):
    with suppress(Broken, PccError):
        for stamp in map(remote_side.stamp, remote_side.parse_stamps(text).values()):
            assert stamp.size >= 0


@fuzz(st.sampled_from(compression.NAMES), st.binary(min_size=1), EDITS)
def test_a_codec_gives_back_what_it_took_and_ends_at_damage(codec, data, edits):
    packed = b"".join(compression.compress([data], codec))
    assert b"".join(compression.expand(io.BytesIO(packed).read, codec)) == data
    for chunk in compression.expand(io.BytesIO(damaged(packed, edits)).read, codec):
        assert len(chunk) <= compression.CHUNK


@fuzz(noise("a", "a" * 99, "/", odd="é\n ", most=4), st.binary(max_size=9), EDITS)
def test_an_archive_gives_only_the_file_that_was_asked_for(name, content, edits):
    name = f"a{name}a"
    archive = packing.member(os.fsencode(f"./{name}"), content)

    def fetched(data):
        @contextmanager
        def call(*_):
            yield SimpleNamespace(greeting=str, said=str, body=lambda codec: iter([data]))

        found = {}
        side = SimpleNamespace(call=call, greeting=SimpleNamespace(codec="cat"))
        wanted = {name: remote_side.stamp("-rw-r--r-- 1 2 3 4")}
        fetching.fetch(side, wanted, 100, lambda it: found.update({it.name: b"".join(it.chunks())}))
        return found

    assert fetched(archive) == {name: content}
    # With a right checksum, or no damage would get past it.
    head = bytearray(damaged(archive[: tarfile.BLOCKSIZE], edits)[: tarfile.BLOCKSIZE])
    head[148:156] = b"%06o\0 " % (sum(head[:148] + head[156:]) + 8 * ord(" "))
    with suppress(Broken, PccError):
        assert list(fetched(bytes(head) + archive[tarfile.BLOCKSIZE :])) == [name]


MARKED = noise("a\n", "b\n", "c", "<" * 7, "=" * 32, "|" * 7, ">" * 7, "\r\n", odd="\n\r", most=6)


@fuzz(MARKED, MARKED, MARKED, share=0.5)
def test_a_conflict_is_cut_out_of_texts_with_markers_of_their_own(base, ours, theirs):
    versions = hunks.Versions(base.encode(), ours.encode(), theirs.encode())
    merge = hunks.line_merge(versions)
    for hunk in merge.hunks:
        assert all(part in whole for part, whole in zip(hunk, versions, strict=True))
    if len(merge.hunks) == 1 and merge.clean == [b"", b""]:
        assert merge.hunks == [versions]


SOURCES = {
    "py": 'import a\n|@d\n|def f(x, y):\n|    """D."""\n|    return [1, 2]\n|# c\n|z = {"k": 1}\n',
    "ts": 'import { a } from "a";\n|type T = A;\n|class C {\n|  m(x) { f(1, 2); }\n|}\n|// c\n',
    "go": 'package p\n|import (\n|\t"a"\n|)\n|func f(x int) {\n|\tg(1, 2)\n|}\n',
    "rs": "use a::{b, c};\n|#[d]\n|fn f(x: u8) {\n|    m![1, 2];\n|}\n|// c\n",
    "java": "import a.b;\n|class C {\n|  int x = 1;\n|  void m() { f(1, 2); }\n|}\n",
    "json": '{\n|  "a": [1, 2],\n|  "b": {"c": 1},\n|  "d": 2\n|}\n',
    "toml": 'a = 1\n|[t]\n|b = [1, 2]\n|# c\n|[[u]]\n|d = {e = "f"}\n',
    "yaml": "a: 1\n|b:\n|  - 1\n|  - [1, 2]\n|# c\n|d: {e: f}\n",
}
CHANGE = st.tuples(
    st.integers(0, 6),
    st.sampled_from(["1", "2", "a", "x", "c", "\n", ", "]),
    st.sampled_from(["", "n", "3", "1, 4", "[5]", "f(6)", "\n\n", "\r\n", " ", ",", "é", None]),
)
CHANGES = st.lists(CHANGE, min_size=1, max_size=3)


@fuzz(st.sampled_from(list(SOURCES)), CHANGES, CHANGES)
def test_the_resolver_settles_or_marks_any_two_edits_and_drops_no_new_word(suffix, ours, theirs):
    def edited(changes):
        rows = SOURCES[suffix].split("|")
        for at, old, new in changes:
            row = rows[at := at % len(rows)]
            rows[at] = row + row.replace(old, "q") if new is None else row.replace(old, new)
        return "".join(rows).encode()

    versions = [edited(changes) for changes in ([], ours, theirs)]
    result = resolver.merge(*versions, f"file.{suffix}")
    assert result.resolved == (b"<<<<<<< ours" not in result.content)
    base, one, other, merged = ({*re.findall(rb"\w+", t)} for t in (*versions, result.content))
    assert (one | other) - base <= merged
