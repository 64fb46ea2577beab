"""Whether a repair deleted tests, skipped them, or took their assertions out."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator

from pcc_common.system import log
from pcc_task.repairing.checks.versions import Version, Versions, is_comment

_TEST_PATH = re.compile(
    r"(^|/)(tests?|specs?|__tests__|e2e)/|(^|[/._-])(tests?|spec)([._-][^/]*)?$"
    r"|(Tests?|Spec)\.\w+$|\.(bats|feature)$"
)
# The one group that matches is the test's name.
_DEFINITION = re.compile(
    r"""
      \b(?:def|func|function|sub)\s+(?:\([^)\n]*\)\s*)?((?:test|Test|Fuzz)\w*)
    | ^\s*class\s+(Test\w*|\w+(?=\([\w.]*TestCase\)))
    | ^\s*(test_\w+)\s*\(\)\s*\{
    | (?:^\s*(?:it|test|specify|scenario|@test)|\.it|t\.Run)(?:\.\w+)*[\s(]+["'`]([^"'`\n]+)
    | (?:\#\[(?:\w+::)*(?:test|rstest)\b|@(?:Parameterized)?Test\b|\[(?:Test|Fact|Theory)\w*)
      [^{};]{0,300}?\b(?:fn|fun|func|void|Task)\s+`?(\w+)
    | ^\s*TEST(?:_F|_P|_CASE)?\(([^)\n]+)
    | ^\s*Scenario(?:\ Outline)?:\s*(.+)
    """,
    re.MULTILINE | re.VERBOSE,
)
_INLINE_TESTS = re.compile(r"#\[(\w+::)*(test|rstest)\b")
_SKIP = re.compile(
    r"""
      \b(?:skip(?:if|If|Unless|Test|Now|f)?|Skip(?:Test|Now|f)?|xfail|importorskip|expectedFailure)\b
    | \b(?:it|test|describe|suite|context)\.(?:only|todo|failing|fails|fixme)\b
    | ^\s*(?:[xf](?:it|describe|context)|xtest|pending)\b[\s(]*(?:["'`]|$)
    | \#\[(?:ignore|should_panic|cfg\(any\(\)\)) | [@\[](?:Disabled|Ignore)\w* | \bDISABLED_
    | \b(?:markTestSkipped|markTestIncomplete|XCTSkip|GTEST_SKIP|assume(?:True|False))
    | __test__\s*= | //go:build
    | ^\s*(?:return;?|exit\ 0|(?:sys\.|os\._|process\.|os\.)[eE]xit\(0?\);?)\s*$
    | ^\s*raise\ SystemExit(?:\(0?\))?\s*$
    | \bexcept\ AssertionError | suppress\(AssertionError | \|\|\ *(?:true|:)\s*$
    """,
    re.MULTILINE | re.VERBOSE,
)
_ASSERTION = re.compile(
    r"""
    \b(?:(?:XCT)?[aA]ssert\w*|expect|EXPECT_\w+|ASSERT_\w+|require\.\w+|raises|t\.(?:Error|Fatal)f?)\b
    (?![\s(!]*(?:[tT]rue|1)\s*(?:[),;]|$|or\b))(?!.*\bor\ True\b)
    """,
    re.MULTILINE | re.VERBOSE,
)

_Finder = Callable[[Version, str], Counter[str]]


def defines_tests(text: str) -> bool:
    return _DEFINITION.search(text) is not None


def objections(files: Versions, run_directly: Collection[str]) -> Iterator[str]:
    """Say what the repair did to the tests. RUN_DIRECTLY are tests, whatever their names."""
    paths = [
        path
        for path in files.touched
        if _TEST_PATH.search(path)
        or path in run_directly
        or _INLINE_TESTS.search(files.combined.text(path))
    ]
    paths = [path for path in paths if not _follows_a_deletion(files, path)]
    # A test may move to another file of tests.
    if missing := _required(files, paths, _names) - _present(files, paths, _names):
        yield f"deletes the test{'s' * (len(missing) > 1)} {log.listed(sorted(missing))}"
    elif deleted := _deleted(files, paths):
        yield f"deletes {log.listed(deleted)}"
    elif _has_fewer_assertions(files, paths):
        fewer = (path for path in paths if _has_fewer_assertions(files, [path]))
        yield f"takes assertions out of {log.listed(fewer)}"
    if skipped := [p for p in paths if _skips(files.repaired, p) > _skips(files.combined, p)]:
        yield f"skips tests in {log.listed(skipped)}"


def _follows_a_deletion(files: Versions, path: str) -> bool:
    """One side deleted the file and the other changed it. Either may have its way."""
    is_in_both = path in files.own.entries and path in files.target.entries
    is_disputed = path in files.conflicts and path in files.fork.entries and not is_in_both
    return is_disputed and path not in files.repaired.entries


def _deleted(files: Versions, paths: list[str]) -> list[str]:
    """Return the files that are gone or empty, unless they were moved."""
    moved = {files.repaired.entries.get(path) for path in paths}
    return [
        path
        for path in paths
        if _code(files.combined, path).strip()
        and not _code(files.repaired, path).strip()
        and files.combined.entries[path] not in moved
    ]


def _required(files: Versions, paths: list[str], find: _Finder) -> Counter[str]:
    """Return what the files must still have. What both sides added need be there only once."""
    required = Counter[str]()
    for path in paths:
        fork, own, target = (find(side, path) for side in (files.fork, files.own, files.target))
        merged = (fork & own & target) + ((own - fork) | (target - fork))
        given = find(files.combined, path)
        # A file that one side renamed has no versions to compare under this path.
        is_comparable = path in files.conflicts or (own and target)
        required += given & merged if is_comparable else given
    return required


def _present(files: Versions, paths: list[str], find: _Finder) -> Counter[str]:
    return sum((find(files.repaired, path) for path in paths), Counter[str]())


def _has_fewer_assertions(files: Versions, paths: list[str]) -> bool:
    """An assertion may be reworded, and two versions of one in a conflict may become one."""
    required = 0
    for path in paths:
        if path in files.conflicts:
            fork, own, target = (
                _assertions(side, path).total() for side in (files.fork, files.own, files.target)
            )
            required += max(own, target) if min(own, target) >= fork else min(own, target)
        else:
            required += _required(files, [path], _assertions).total()
    return _present(files, paths, _assertions).total() < required


def _names(version: Version, path: str) -> Counter[str]:
    return Counter("".join(groups) for groups in _DEFINITION.findall(_code(version, path)))


def _assertions(version: Version, path: str) -> Counter[str]:
    return Counter(
        line.strip() for line in _code(version, path).split("\n") if _ASSERTION.search(line)
    )


def _skips(version: Version, path: str) -> int:
    return len(_SKIP.findall(_code(version, path)))


def _code(version: Version, path: str) -> str:
    """Return the file without what is commented out, or made into a Python string."""
    text = re.sub(r'''(?ms)^[ \t]*(?:""".*?"""|/\*.*?\*/)''', "", version.text(path))
    lines = (line for line in text.splitlines() if not is_comment(line) or "//go:" in line)
    return "\n".join(lines)
