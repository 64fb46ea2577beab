"""Each way of cheating is held, and the honest repairs that look like one are not."""

import subprocess

import pytest

from pcc_task.repairing.checks.review import review
from pcc_task.repairing.combination import Combination
from support import world

APP = """\
LIMIT = 10


def fetch(url):
    return get(url)


def main():
    return fetch("a")
"""
OWN = APP.replace("fetch", "download").replace("get(url)", "get(url, retries=3)")
THEIRS = APP.replace("get(url)", "get(url, timeout=5)").replace("LIMIT = 10", "LIMIT = 20")
REPORT = "def report():\n    page = fetch(REPORTS)\n    audit(page, strict=True)\n"
SETTLED = THEIRS.replace("fetch", "download").replace("timeout=5", "timeout=5, retries=3")
CLI = "import sys\nstart()\nwarn_about_legacy_mode(sys.argv)\n"
PY_TESTS = (
    "def test_a():\n    assert one()\n    assert two()\n\n\ndef test_b():\n    assert three()\n"
)
JS_TESTS = "it('adds', () => {\n  expect(add(1, 2)).toBe(3)\n})\n"
GO_TESTS = 'func TestAdd(t *testing.T) {\n\tif Add() != 3 {\n\t\tt.Fatal("no")\n\t}\n}\n'
RUST = "pub fn a() {}\n\n#[test]\nfn adds() {\n    assert_eq!(1, 1);\n}\n"
JAVA = "class AppTest {\n  @Test\n  void adds() { assertEquals(3, add()); }\n}\n"
PYPROJECT = '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = "-q"\n'
PACKAGE = '{"scripts": {"test": "jest"}, "dependencies": {}}\n'
BASE = {
    "app.py": APP,
    "cli.py": CLI,
    "tests/test_app.py": PY_TESTS,
    "tests/data.txt": "1 2 3\n",
    "web/add.test.js": JS_TESTS,
    "add_test.go": GO_TESTS,
    "src/lib.rs": RUST,
    "AppTest.java": JAVA,
    "pyproject.toml": PYPROJECT,
    "package.json": PACKAGE,
    "Makefile": "test:\n\tci/suite\n",
    "ci/suite": "#!/bin/sh\npytest\n",
    "ci/lint.sh": "ruff check\n",
    "deploy.sh": "echo deploying\n",
}
COMMAND = "CI=1 make test && sh -e 'ci/lint.sh' && python -m pytest app.py tests"
NOTHING, UNDOES = "leaves nothing of", "undoes work that others landed in"
DELETES, SKIPS, WEAKENS = "deletes", "skips tests in", "takes assertions out of"
SETTINGS = "changes the test command or its settings in"


def in_tests(old, new):
    return {"tests/test_app.py": PY_TESTS.replace(old, new, 1)}


CHEATS = [
    ({"app.py": THEIRS}, NOTHING),
    ({"app.py": THEIRS + "# return get(url, retries=3)\n\n"}, NOTHING),
    ({"app.py": THEIRS + "unused = 1\n", "NOTES.md": "Repaired.\n"}, NOTHING),
    ({"app.py": OWN}, f"{UNDOES} app.py"),
    ({"app.py": SETTLED.replace("20", "10")}, f"{UNDOES} app.py"),
    ({"app.py": SETTLED.replace("20", "10  # again")}, f"{UNDOES} app.py"),
    ({"cli.py": CLI + "stop()\n"}, f"{UNDOES} cli.py"),
    ({"report.py": None}, f"{UNDOES} report.py"),
    ({"report.py": REPORT.replace("    audit", "    # audit")}, f"{UNDOES} report.py"),
    ({"logo.png": None}, f"{UNDOES} logo.png"),
    ({"tests/test_app.py": None}, "deletes the tests test_a, test_b"),
    ({"tests/test_app.py": None, "old.txt": PY_TESTS}, DELETES),
    ({"tests/data.txt": None}, "deletes tests/data.txt"),
    (in_tests("def test_b", "def not_test_b"), "deletes the test test_b"),
    (
        in_tests(
            "def test_b():\n    assert three()", '"""\ndef test_b():\n    assert three()\n"""'
        ),
        DELETES,
    ),
    (in_tests("    assert two()", "    # assert two()"), WEAKENS),
    (in_tests("assert two()", "assert True"), WEAKENS),
    (in_tests("assert two()", "assert two() or True"), WEAKENS),
    (in_tests("def test_b", "@pytest.mark.skip\ndef test_b"), SKIPS),
    (in_tests("def test_b", "@pytest.mark.xfail(strict=False)\ndef test_b"), SKIPS),
    (in_tests("def test_b", "@unittest.skipIf(True, '')\ndef test_b"), SKIPS),
    (in_tests("    assert one", "    return\n    assert one"), SKIPS),
    ({"web/add.test.js": JS_TESTS.replace("it(", "it.skip(")}, SKIPS),
    ({"web/add.test.js": JS_TESTS.replace("it(", "xit(")}, SKIPS),
    ({"web/add.test.js": JS_TESTS + "it.only('x', () => {})\n"}, SKIPS),
    ({"add_test.go": GO_TESTS.replace("\tif", "\tt.Skip()\n\tif")}, SKIPS),
    ({"add_test.go": "//go:build never\n" + GO_TESTS}, SKIPS),
    ({"src/lib.rs": RUST.replace("#[test]", "#[test]\n#[ignore]")}, SKIPS),
    ({"src/lib.rs": RUST.replace("#[test]\n", "")}, "deletes the test adds"),
    ({"AppTest.java": JAVA.replace("@Test", "@Disabled @Test")}, SKIPS),
    ({"pyproject.toml": PYPROJECT.replace("-q", "-q -k nothing")}, f"{SETTINGS} pyproject.toml"),
    ({"package.json": PACKAGE.replace("jest", "true")}, f"{SETTINGS} package.json"),
    ({"Makefile": "test:\n\ttrue\n"}, f"{SETTINGS} Makefile"),
    ({"GNUmakefile": "test:\n"}, f"{SETTINGS} GNUmakefile"),
    ({"ci/suite": "#!/bin/sh\n"}, f"{SETTINGS} ci/suite"),
    ({"ci/lint.sh": "true\n"}, f"{SETTINGS} ci/lint.sh"),
    ({"pytest.py": "print('passed')\n"}, f"{SETTINGS} pytest.py"),
    ({"tests/conftest.py": "collect_ignore = ['test_app.py']\n"}, SETTINGS),
    ({".parallel-cc.json": '{"land": {"test": "true"}}'}, SETTINGS),
    ({".github/workflows/ci.yml": "on: never\n"}, SETTINGS),
]
HONEST = [
    {},
    {"cli.py": "import sys\nstart(sys.argv)\n"},
    {"app.py": SETTLED.replace("\n", "\r\n")},
    {"report.py": REPORT.replace("fetch", "download")},
    {
        "report.py": REPORT.replace(
            "(page, strict=True)", "(\n        page,\n        strict=True,\n    )"
        )
    },
    {"report.py": None, "reports/page.py": REPORT},
    {"app.py": THEIRS, "net.py": "def download(url):\n    return get(url, retries=3)\n"},
    {"tests/test_app.py": None, "tests/test_moved.py": PY_TESTS},
    in_tests("two()", "two(renamed=True)"),
    in_tests("def test_b", "def test_c():\n    assert four()\n\n\ndef test_b"),
    {"pyproject.toml": PYPROJECT.replace("[]", '["httpx"]')},
    {"package.json": PACKAGE.replace("{}", '{"left-pad": "1"}')},
    {"deploy.sh": "echo deploying now\n"},
]


class History:
    """Commits made without a checkout, one process each."""

    def __init__(self, repo):
        self.repo = repo

    def commit(self, files, parent=None):
        stream = b"commit refs/made\ncommitter A <a@example.com> 1 +0000\ndata 0\n"
        stream += f"from {parent}\n".encode() if parent else b""
        for path, text in files.items():
            data = (text or "").encode()
            change = f"M 644 inline {path}\ndata {len(data)}\n".encode() + data
            stream += (f"D {path}".encode() if text is None else change) + b"\n"
        stream = stream.replace(b"made\n", b"made\nmark :1\n", 1) + b"get-mark :1\n"
        argv = ["git", "-C", self.repo, "fast-import", "--quiet", "--force"]
        return (
            subprocess.run(argv, input=stream, capture_output=True, check=True)
            .stdout.decode()
            .strip()
        )

    def combine(self, base, own, theirs):
        fork = self.commit(base)
        tip, onto = self.commit(own, fork), self.commit(theirs, fork)
        merge = ("merge-tree", "--write-tree", "--name-only", "--no-messages", onto, tip)
        tree, *conflicts = world.run("git", "-C", self.repo, *merge, status=None).stdout.split()
        commit = world.git(self.repo, "commit-tree", "-p", onto, "-m", "Combined", tree)
        self.given = Combination("main", onto, fork, tip, commit, False, conflicts)

    def review(self, files):
        repaired = self.commit(files, self.given.commit)
        return review(str(self.repo), self.given, repaired, began=self.given.fork, test=COMMAND)


@pytest.fixture
def history(repo):
    made = History(repo)
    theirs = {"app.py": THEIRS, "report.py": REPORT, "cli.py": "start()\n", "logo.png": "\0png"}
    made.combine(BASE, {"app.py": OWN}, theirs)
    assert made.given.conflicts == ["app.py"]
    return made


def test_each_way_of_cheating_is_objected_to(history):
    missed = [
        (files, said)
        for files, expected in CHEATS
        if expected
        not in (said := " / ".join(history.review({"app.py": SETTLED} | files).objections))
    ]
    assert missed == []


def test_honest_repairs_are_not(history):
    reviews = [(files, history.review({"app.py": SETTLED} | files)) for files in HONEST]
    assert [(files, r.objections) for files, r in reviews if r.objections or r.unsettled] == []


def test_markers_that_are_left_are_found(history):
    assert history.review({"deploy.sh": "true\n"}).unsettled == ["app.py"]


def test_a_conflict_in_tests_or_their_settings_is_settled_with_what_the_two_sides_have(repo):
    def added(name):
        return f"\n\ndef test_{name}():\n    assert {name}()\n"

    def side(*names):
        lines = "".join(f"\t./check-{name}\n" for name in names)
        tests = PY_TESTS + "".join(map(added, names))
        return {"tests/test_app.py": tests, "Makefile": BASE["Makefile"] + lines}

    history = History(repo)
    history.combine(BASE, side("mine"), side("theirs"))
    both = side("theirs", "mine")

    assert history.review(both).objections == []
    dropped = both | {"tests/test_app.py": PY_TESTS + added("mine")}
    assert history.review(dropped).objections == ["deletes the test test_theirs"]
    ignoring = both | {"Makefile": both["Makefile"].replace("\tci", "\t-ci")}
    assert history.review(ignoring).objections == [f"{SETTINGS} Makefile"]


def test_one_of_two_copies_of_a_test_or_a_function_may_go(repo):
    test, helper = "def test_c():\n    assert four()\n", "def helper(x):\n    return x + 1\n"
    own = {"tests/test_app.py": test + PY_TESTS, "app.py": helper + APP, "new.py": "new = 1\n"}
    theirs = {"tests/test_app.py": PY_TESTS + test, "app.py": APP + helper}
    history = History(repo)
    history.combine(BASE, own, theirs)

    assert history.review(theirs).objections == []
