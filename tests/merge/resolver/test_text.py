"""Changelogs, lists and tables, and files that are sets of lines."""

import random

import pytest

from pcc_merge.resolver import merge
from support.merge_examples import assert_left, assert_settled, both, path_of, rivals, versions

LOG = "CHANGELOG.md"
TOP = "# Changelog\n\n## [Unreleased]\n"
OLD = "\n## [1.0.0] - 2024-01-01\n\n### Added\n\n- First.\n"
TABLE = "| flag | meaning |\n|---|---|\n| `-a` | all |\n"
GRID = "+---+---+\n| a | b |\n+===+===+\n"
MODULE = "module m\n\ngo 1.22\n\nrequire (\n\ta.io/a v1.0.0\n"

SETTLED = {
    "bullets with their continuations": (
        LOG,
        both(TOP + "\n- A.\n", "- B,\n  at length.\n", "- C,\n  at length.\n\n  More.\n", OLD),
    ),
    "the first entries, in place of a placeholder": (
        LOG,
        TOP + "\n«- Nothing yet.\n¦- B.\n¦- C.\n¦- B.\n- C.\n»" + OLD,
    ),
    "one heading in two spellings": (
        LOG,
        "# Log\n«¦\n## [Unreleased]\n\n- B.\n¦\n## Unreleased\n\n- C.\n"
        "¦\n## [Unreleased]\n\n- B.\n- C.\n»" + OLD,
    ),
    "a heading that both added": (
        LOG,
        TOP + "«¦\n### Fixed\n\n- B.\n¦\n### Added\n\n- C.\n\n### Fixed\n\n- D.\n"
        "¦\n### Added\n\n- C.\n\n### Fixed\n\n- B.\n- D.\n»" + OLD,
    ),
    "a bullet stays above a new heading": (
        LOG,
        TOP + "\n### Added\n\n- A.\n«¦\n### Fixed\n\n- B.\n¦- C.\n¦- C.\n\n### Fixed\n\n- B.\n»",
    ),
    "a bullet that both added": (
        LOG,
        TOP + "\n- A.\n«¦- B.\n- S.\n¦- C.\n- S.\n¦- B.\n- C.\n- S.\n»",
    ),
    "releases and their links": (
        LOG,
        "# Log\n«¦\n## [1.9.0]\n\n- B.\n¦\n## [1.10.0]\n\n- C.\n"
        "¦\n## [1.10.0]\n\n- C.\n\n## [1.9.0]\n\n- B.\n»"
        + OLD
        + "\n«¦[1.9.0]: /9\n¦[1.10.0]: /10\n¦[1.10.0]: /10\n[1.9.0]: /9\n»[1.0.0]: /0\n",
    ),
    "releases, the oldest first": (
        "NEWS.md",
        "## 1.0\n\n- A.\n\n## 1.1\n\n- B.\n«¦\n## 2.0\n\n- D.\n¦\n## 2.0rc1\n\n- C.\n"
        "¦\n## 2.0rc1\n\n- C.\n\n## 2.0\n\n- D.\n»",
    ),
    "an entry is not part of a release made meanwhile": (
        LOG,
        "## «Unreleased¦1.1.0¦Unreleased¦Unreleased»\n«¦¦- New.\n¦- New.\n\n## 1.1.0\n»- A.\n"
        + OLD,
    ),
    "a release that got its date": (
        LOG,
        "## 1.1.0«¦ - 2024-02-02¦¦ - 2024-02-02»\n«¦¦- B.\n¦- B.\n»- A.\n",
    ),
    "items under one item": (
        "History.md",
        both("1.0 / 2024\n===\n\n  * deps:\n    - a\n", "    - b\n", "    - c\n", "  * Z\n"),
    ),
    "an edit beside a new item": (
        "md",
        "- «Teh¦The¦Teh¦The» first thing\n«¦¦- Second\n¦- Second\n»",
    ),
    "a sorted list": ("md", "- a\n- b\n«¦- x\n¦- c\n¦- c\n- x\n»"),
    "new sections": (
        "README.md",
        both("# A\n\nText.\n", "\n## B\n\n```sh\n# b\n```\n", "\n## C\n\n```sh\n# b\n```\n"),
    ),
    "rows": ("md", both(TABLE, "| `-z` | none |\n", "| `-b` | both |\n", "\nText.\n")),
    "rows of an aligned table": (
        "md",
        "«| a   |\n| --- |\n| x   |\n¦| a     |\n| ----- |\n| x     |\n| wider |\n"
        "¦| a   |\n| --- |\n| x   |\n| y   |\n"
        "¦| a     |\n| ----- |\n| x     |\n| wider |\n| y     |\n»",
    ),
    "reStructuredText": (
        "CHANGES.rst",
        "«¦Version 2.0\n-----------\n\n-   B\n    :pr:`1`\n\n"
        "¦Version 2.0\n-----------\n\n-   C\n\n"
        "¦Version 2.0\n-----------\n\n-   B\n    :pr:`1`\n-   C\n\n»Version 1.0\n-----------\n\n"
        "-   A\n",
    ),
    "a toctree": (
        "rst",
        both(".. toctree::\n   :maxdepth: 1\n\n   a\n", "   z\n", "   y\n").replace(
            "   z\n   y\n", "   y\n   z\n"
        ),
    ),
    "rows of a grid": ("rst", both(GRID, "| c | d |\n+---+---+\n", "| e | f |\n+---+---+\n")),
    "plain text": (
        "NEWS",
        "«¦1.1 (2024)\n  * B\n\n¦1.2 (2025)\n  * C\n\n"
        "¦1.2 (2025)\n  * C\n\n1.1 (2024)\n  * B\n\n»1.0 (2023)\n  * A\n",
    ),
    "authors": ("AUTHORS", both("Zoe <z@x>\n", "Bo <b@x>\n", "Al <a@x>\n")),
    "ignore patterns": (
        ".gitignore",
        "*.pyc\n«¦.env\n\n# Docs\nsite/\n¦.env\ndist/\n¦.env\ndist/\n\n# Docs\nsite/\n»",
    ),
    "requirements": (
        "requirements/dev.txt",
        "a==1\nb==1\n«¦z==1 \\\n    --hash=x\n    # via a\n¦c>=2\n"
        "¦c>=2\nz==1 \\\n    --hash=x\n    # via a\n»",
    ),
    "neighbouring pins": ("requirements.txt", "a==«1¦2¦1¦2»\nb==«1¦1¦3¦3»\n"),
    "modules": (
        "go.mod",
        MODULE + "\tb.io/b «v1.0.0¦v1.1.0¦v1.0.0¦v1.1.0»\n«¦\tz.io/z v1.0.0\n¦\tc.io/c v1.0.0\n"
        "¦\tc.io/c v1.0.0\n\tz.io/z v1.0.0\n»)\n",
    ),
    "the first modules": (
        "go.mod",
        "module m\n«¦\nrequire (\n\ta.io/a v1.0.0\n)\n¦\nrequire (\n\tb.io/b v1.0.0\n)\n"
        "¦\nrequire (\n\ta.io/a v1.0.0\n\tb.io/b v1.0.0\n)\n»",
    ),
    "checksums": (
        "go.sum",
        "a v1.0.0 h1:a\na v1.0.0/go.mod h1:b\n«¦b v1.10.0 h1:c\n¦b v1.9.0 h1:d\n"
        "¦b v1.9.0 h1:d\nb v1.10.0 h1:c\n»",
    ),
    "owners keep their order": ("CODEOWNERS", both("* @all\n/a/ @a\n", "/z/ @z\n", "/b/ @b\n")),
    "variables with their comments": (
        ".env.example",
        both("A=1\n", "\n# Key for mail\nMAIL=\n", "\n# Key for maps\nMAPS=\n"),
    ),
    "properties": ("properties", both("z=1\n", "c = a,\\\n  b\n", "b: 2\n")),
    "records": (
        "jsonl",
        both('{"id": "k", "n": 1}\n', '{"id": "z", "n": 1}\n', '{"id": "b", "n": 1}\n'),
    ),
    "neighbouring records": ("jsonl", '{"id": 1, "s": «0¦5¦0¦5»}\n{"id": 2, "s": «0¦0¦7¦7»}\n'),
    "sections of an INI file": (
        "tox.ini",
        "[a]\nx = 1\n«¦\n[b]\ny = 1\n¦z = 1\n¦z = 1\n\n[b]\ny = 1\n»",
    ),
    "rules of a Makefile": ("Makefile", both("all:\n\tcc\n", "\nb:\n\tgo\n", "\nc:\n\tgo\n")),
}

LEFT = {
    "a variable that the other side uses": (".env.example", rivals("A=1\n", "B=$C\n", "C=2\n")),
    "a sentence that both rewrote": ("md", "It is «good¦fine¦bad».\n"),
    "lines of one paragraph": ("md", "It «is¦was¦is» one long\nsentence «here¦here¦there».\n"),
    "a bullet that both rewrote": (
        LOG,
        TOP + "- «Fix the cache¦Fix the disk cache¦Fix the cache key».\n",
    ),
    "a bullet rewritten beyond recognition": (LOG, TOP + "- «One¦Two¦Three».\n"),
    "a bullet edited and removed": (
        LOG,
        TOP + "- A.\n«- Fix the cache.\n¦- Fix the disk cache.\n¦»",
    ),
    "two texts for a new file": ("md", "«¦One.\n¦Two.\n»"),
    "lines added to a paragraph": ("txt", rivals("base\n", "one\n", "two\n")),
    "one release with two dates": (
        LOG,
        rivals("", "## 2.0 - 2025-01-01\n- B\n", "## 2.0 - 2025-02-02\n- C\n", OLD),
    ),
    "the next step": ("md", rivals("1. A\n2. B\n", "3. C\n", "3. D\n")),
    "one row in two forms": ("md", rivals(TABLE, "| `-b` | both |\n", "| `-b` | bold |\n")),
    "a column and a row": (
        "md",
        "«| a |\n|---|\n| x |\n¦| a | b |\n|---|---|\n| x | y |\n¦| a |\n|---|\n| x |\n| z |\n»",
    ),
    "a section removed and added to": ("md", "# A\n«\n## B\n\n- x\n¦¦\n## B\n\n- x\n- y\n»"),
    "a build script that ends in .txt": ("CMakeLists.txt", rivals("a()\n", "\nb()\n", "\nc()\n")),
    "a file ignored and included": (".gitignore", rivals("a\n", "!keep.log\n", "*.log\n")),
    "one requirement": ("requirements.txt", rivals("a\n", "My_Lib==1\n", "my-lib==2\n")),
    "one module": ("go.mod", rivals(MODULE, "\tb.io/b v1.0.0\n", "\tb.io/b v1.1.0\n", ")\n")),
    "one checksum": ("go.sum", rivals("", "b v1.0.0 h1:a\n", "b v1.0.0 h1:b\n")),
    "owners that overlap": ("CODEOWNERS", rivals("* @all\n", "/src/api/ @a\n", "/src/ @b\n")),
    "owners of a type and a folder": ("CODEOWNERS", rivals("* @all\n", "*.js @a\n", "/docs/ @b\n")),
    "one variable": (".env.example", rivals("A=1\n", "B=1\n", "export B=2\n")),
    "one record": ("jsonl", rivals("", '{"id": "a", "n": 5}\n', '{"id": "a", "n": 7}\n')),
    "numbered records": (
        "jsonl",
        rivals('{"seq": 1, "e": "a"}\n', '{"seq": 2, "e": "b"}\n', '{"seq": 2, "e": "c"}\n'),
    ),
    "a record that both changed": ("jsonl", '{"n": «1¦2¦3»}\n'),
    "a line that is not JSON": ("jsonl", rivals("{}\n", "{\n", "[]\n")),
    "one recipe": ("Makefile", rivals("all:\n\tcc\n", "\tb\n", "\tc\n")),
}

SAVED_AS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "no last newline": lambda text: text.rstrip(),
}


@pytest.mark.parametrize("name", SETTLED)
def test_it_settles_however_the_file_was_saved(name):
    assert not assert_settled(*SETTLED[name]).guesses
    *texts, wanted = versions(SETTLED[name][1])
    for how, save in SAVED_AS.items():
        assert merge(*map(save, texts), path_of(SETTLED[name][0])).content == save(wanted), how


@pytest.mark.parametrize("name", LEFT)
def test_it_leaves(name):
    assert_left(*LEFT[name])


def test_paragraphs_that_both_added_are_a_guess_that_is_reported_with_its_place():
    result = assert_settled(
        "md", both("# A\n\nText.\n", "\nAbout cats.\n", "\nOn dogs.\n", "\n# B\n")
    )
    [guess] = result.guesses
    assert (guess.line, guess.preview) == (5, "About cats.\n\nOn dogs.\n\n")


CATEGORIES = ("Added", "Changed", "Fixed")


def changelog(releases):
    text = "# Changelog\n"
    for version in sorted(releases, reverse=True):
        text += f"\n## 1.{version}.0\n"
        for category, entries in sorted(releases[version].items()):
            text += f"\n### {category}\n\n" + "".join(f"- Do {e},\n  at length.\n" for e in entries)
    return text.encode()


@pytest.mark.parametrize("seed", range(6))
def test_many_branches_land_each_entry_under_its_own_headings(seed):
    pick = random.Random(seed).choice
    base = {9: {"Added": ["first"]}, 10: {"Fixed": ["second"]}}
    landed = {version: {c: [*e] for c, e in groups.items()} for version, groups in base.items()}
    target = changelog(base)
    for number in range(10):
        version, category = pick([9, 10, 10, 11, 12]), pick(CATEGORIES)
        groups = base.get(version, {})
        entries = [*groups.get(category, ()), f"thing{number}"]
        branch = changelog(base | {version: groups | {category: entries}})
        landed.setdefault(version, {}).setdefault(category, []).append(entries[-1])
        target = merge(changelog(base), target, branch, LOG).content
        assert target == changelog(landed)
