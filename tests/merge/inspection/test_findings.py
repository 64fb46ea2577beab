"""Each case is two pieces of work from one commit, of which `a` has landed."""

import pytest

from pcc_common.vcs import repos
from pcc_merge.inspection.combined import inspect_combined
from support import world
from support.world import git

FILLER = "".join(f"def filler_{n}():\n    return {n}\n\n\n" for n in range(4))
SLUG = "def slug(text):\n    words = text.split()\n    return '-'.join(words)\n\n\n"
MARKED = "<<<<<<< HEAD\nmine\n=======\nyours\n>>>>>>> 1234567 (Theirs)\n"


def commit(repo, files, message="Change"):
    for path in [path for path, text in files.items() if text is None]:
        (repo / path).unlink()
    return world.commit(repo, {p: text for p, text in files.items() if text is not None}, message)


def inspected(scratch, base, a, b, how="parallel", message="Work", name="b"):
    """B is written beside A, on top of it (`after`), or over its files (`reset`)."""
    repo = world.make_repo(scratch / "repo", {"README.md": "hello\n", **base})
    began = git(repo, "rev-parse", "HEAD")
    for files in a if isinstance(a, list) else [a]:
        onto = commit(repo, files)
    git(repo, "switch", "-qc", "b", onto if how == "after" else began)
    if how == "committed, then reset":
        commit(repo, b)
    if how.endswith("reset"):
        git(repo, "reset", "-q", "--soft", onto)
    tip = commit(repo, b, message)
    git(repo, "rebase", "-q", onto)
    commits = {"tip": tip, "onto": onto, "candidate": git(repo, "rev-parse", "HEAD")}
    parties = [("a", began, onto)]
    found = inspect_combined(
        repos.at(str(repo)).repo, **commits, began=began, target="main", parties=parties, name=name
    )
    assert all(f.other == (None if f.kind == "markers" else "a") for f in found)
    assert all(f.path in f.message for f in found)
    return [" ".join(filter(None, (f.kind, f.path, f.name))) for f in found]


def test_only_markers_that_the_work_adds_are_found(scratch):
    base = {"had.txt": MARKED + FILLER, "moved.txt": SLUG + MARKED}
    base[".gitattributes"] = "manual.md conflict-marker-size=32\n*.lock -diff\n"
    work = {
        "had.txt": MARKED + FILLER + "more\n",
        "moved.txt": None,
        "elsewhere.txt": SLUG + MARKED,
        "manual.md": MARKED,
        "heading.rst": "Changes\n=======\n\n>>>>>>>>>>>>>>>>>>>> banner\n",
        "blob.bin": "\0\n" + MARKED,
        "crlf.txt": MARKED.replace("\n", "\r\n"),
        "half é.txt": "kept\n>>>>>>> main\n",
        "uv.lock": "x\n" + MARKED,
    }
    found = inspected(scratch, base, {"a.txt": MARKED * 3}, work)
    assert found == ["markers crlf.txt", "markers half é.txt", "markers uv.lock"]


def test_a_soft_reset_undoes_each_kind_of_landed_change(scratch):
    base = dict.fromkeys(("added.py", "changed.py", "cut.py", "twice.py"), FILLER)
    base |= {"deleted.txt": "was here\n", "logo.png": "\0one", "old.md": "# Notes\nText\n"}
    first = {
        "added.py": SLUG + FILLER,
        "changed.py": FILLER.replace("return 0", "return None"),
        "cut.py": FILLER.replace("def filler_1():\n    return 1\n\n\n", ""),
        "twice.py": FILLER.replace("return 0", "return 10"),
        "deleted.txt": None,
        "logo.png": "\0two",
        "empty": "",
        "new.py": "def a():\n    return 1\n",
    }
    second = {"twice.py": FILLER.replace("return 0", "return 20")}
    work = {path: FILLER + "tail = 1\n" for path in base if path.endswith(".py")}
    work["b.py"] = "def b():\n    return 1\n"
    found = inspected(scratch, base, [first, second], work, "reset")
    assert sorted(found) == [f"undoes {path}" for path in sorted(first)]


def test_a_line_that_looks_like_the_landed_one_is_no_edit_of_it(scratch):
    """It stands elsewhere, or was written before the landed one was there."""
    base = dict.fromkeys(("apart.md", "together.md"), "# Changes\n- First\n")
    landed = {path: f"{text}- Add the feature A\n" for path, text in base.items()}
    work = {"apart.md": "- Add the feature B\n" + base["apart.md"]}
    assert inspected(scratch / "1", base, landed, work, "reset")[0] == "undoes apart.md"
    work = {"together.md": base["together.md"] + "- Add the feature B\n"}
    assert "undoes together.md" in inspected(scratch, base, landed, work, "committed, then reset")


def test_editing_moving_and_reformatting_landed_code_undoes_nothing(scratch):
    base = dict.fromkeys(("edit.py", "move.py", "wrap.py", "value.py", "tidy.py"), FILLER)
    other = SLUG.replace("slug", "other").replace("words", "parts")
    landed = {
        "edit.py": other + FILLER,
        "move.py": SLUG + FILLER,
        "wrap.py": "run(first_thing, second_thing)\n" + FILLER,
        "value.py": "LIMIT = 1\n" + FILLER,
        "tidy.py": "import re\n" + FILLER + "def late():\n    return re.I\n",
        "one.txt": "one\n",
        "renamed.txt": "some\nlines\n",
    }
    work = {
        "edit.py": other.replace("'-'", "'_'") + FILLER,
        "move.py": FILLER,
        "text.py": SLUG,
        "wrap.py": "run(\n    first_thing,\n    second_thing,\n)\n" + FILLER,
        "value.py": "LIMIT = compute(2)\n" + FILLER,
        "tidy.py": FILLER + "def late():\n    return 2\n",
        "one.txt": "two\n",
        "renamed.txt": None,
        "docs/renamed.txt": "some\nlines\n",
    }
    assert inspected(scratch, base, landed, work, "after") == []


@pytest.mark.parametrize(
    ("message", "name", "found"),
    [
        ('Revert "Add slug"', "b", []),
        ("Drop slug\n\nThis reverts commit 1234567.", "b", []),
        ("Add a revert button", "b", ["undoes slug.py"]),
        ("Drop my own", "a", []),
    ],
)
def test_a_revert_or_taking_back_one_s_own_work_is_allowed(scratch, message, name, found):
    assert (
        inspected(scratch, {}, {"slug.py": SLUG}, {"slug.py": None}, "after", message, name)
        == found
    )


def lines(shape):
    return "".join(shape.replace("N", str(n)) + "\n" for n in range(5))


METHODS = lines("    def mN(self):\n        return N")
PROPERTY = "    @property\n    def size(self):\n        return 1\n"
# For each file: its text with two places to add to, what each side adds, and the name that clashes.
ADDED = {
    "top.py": ("$A" + FILLER + "$B", SLUG, SLUG.replace("'-'", "'_'"), "slug"),
    "method.py": (f"class C:\n$A{METHODS}$B", PROPERTY, "    size = 2\n", "C.size"),
    "source.py": ("$A" + FILLER + "$B", "from a import x\n", "from b import x\n", "x"),
    "keys.json": ('{"a": {\n$A' + lines('"kN": N,') + '$B"z": 0}}', *['"é": 1,\n'] * 2, "a.é"),
    "ci.yml": ("jobs:\n$A" + lines("  kN: N") + "$B", "  lint: 1\n", "  lint: 2\n", "jobs.lint"),
    "tool.toml": ("$A" + lines("[tN]\nk = N") + "$B", "[new]\na = 1\n", "[new]\nb = 1\n", "new"),
    "app.ts": ("$A" + lines("let vN;") + "$B", "function f() {}\n", "const f = 1;\n", "f"),
    "main.go": ("package m\n$A" + lines("var vN int") + "$B", *["func f() {}\n"] * 2, "f"),
    "lib.rs": ("$A" + lines("struct SN;") + "$B", *["impl S0 { fn f() {} }\n"] * 2, "impl S0.f"),
    "reopened.rb": (
        "$A" + lines("VN = N") + "$B",
        *(f"module M\n  def {name}; end\nend\n" for name in "fg"),
        None,
    ),
    "twice.rb": ("$A" + lines("VN = N") + "$B", *["class C\n  def f; end\nend\n"] * 2, "C.f"),
    "site.css": ("$A" + lines(".cN {}") + "$B", "a { top: 0; }\n", "a { left: 0; }\n", None),
    ".env.example": ("$A" + lines("KN=N") + "$B", "PORT=1\n", "export PORT=2\n", "PORT"),
    "scopes.py": (f"class C:\n$A{METHODS}class D:\n{METHODS}$B", PROPERTY, PROPERTY, None),
    "imports.py": ("$A" + FILLER + "$B", "from a import x, y\n", "from a import x\n", None),
    "one_side.py": ("$A" + FILLER + "$B", SLUG * 2, "text = slug\n", None),
    "other_side.py": ("$A" + FILLER + "$B", "text = slug\n", SLUG * 2, None),
    "again.py": ("$A" + FILLER + SLUG + FILLER + "$B", SLUG, SLUG, None),
    "list.json": ("[\n$A" + lines('{"k": N},') + "$B0]", *['{"k": "x"}, "-e",\n'] * 2, None),
    "cfg.rs": (
        "$A" + lines("struct SN;") + "$B",
        *("#[cfg(unix)]\nfn f() {}\n", "#[cfg(windows)]\nfn f() {}\n", None),
    ),
    "setter.py": (
        f"class C:\n$A{METHODS}$B",
        *(PROPERTY, "    @size.setter\n    def size(self, value): ...\n", None),
    ),
}


@pytest.mark.parametrize("how", ["parallel", "after"])
def test_a_name_that_each_side_added_is_found_even_after_a_rebase(scratch, how):
    def files(*, a, b):
        return {
            path: text.replace("$A", first * a).replace("$B", second * b)
            for path, (text, first, second, _) in ADDED.items()
        }

    sides = files(a=0, b=0), files(a=1, b=0), files(a=how == "after", b=1)
    expected = [f"duplicate {path} {case[3]}" for path, case in sorted(ADDED.items()) if case[3]]
    assert inspected(scratch, *sides, how) == expected


def django(*parents):
    return f"class Migration(migrations.Migration):\n    dependencies = {list(parents)}\n"


def alembic(revision, parent):
    return f"revision: str = {revision!r}\ndown_revision: str | None = {parent!r}\n"


def test_migrations_clash_by_their_number_or_their_parent(scratch):
    shop, blog = django(("shop", "0001_initial")), django(("blog", "0001_initial"))
    pairs = [  # The first side's file, the second's, their texts, and what they share.
        ("migrations/0002_a.sql", "migrations/002_b.up.sql", "", "", "002"),
        ("db/V1.2__a.sql", "db/V1_2__b.sql", "", "", "1_2"),
        ("prisma/migrations/7_a/up.sql", "prisma/migrations/7_b/up.sql", "", "", "7"),
        ("shop/migrations/0002_a.py", "shop/migrations/0003_b.py", shop, shop, "0001_initial"),
        ("db/versions/ab_a.py", "db/versions/cd_b.py", alembic("ab", "r"), alembic("cd", "r"), "r"),
        ("x/versions/1_a.py", "x/versions/2_b.py", alembic("1", "r"), alembic("2", "1"), None),
        ("blog/migrations/0002_a.py", "blog/migrations/0002_b.py", blog, blog, None),
        ("one/migrations/0005_a.sql", "two/migrations/0005_b.sql", "", "", None),
        ("migrations/0009_c.up.sql", "migrations/0009_c.down.sql", "", "", None),
        ("migrations/20250101_a.sql", "migrations/20250101_b.sql", "", "", None),
        ("docs/migration/2-a.md", "docs/migration/2-b.md", "", "", None),
        ("tests/01_a.py", "tests/01_b.py", "", "", None),
    ]
    base = {"migrations/0001_a.sql": "a", "migrations/0001_b.sql": "b"}
    first = {path: f"{text}# {path}\n" for path, _, text, _, _ in pairs}
    second = {path: f"{text}# {path}\n" for _, path, _, text, _ in pairs}
    second["blog/migrations/0003_merge.py"] = django(("blog", "0002_a"), ("blog", "0002_b"))
    expected = [f"migration {path} {shared}" for _, path, _, _, shared in pairs if shared]
    assert sorted(inspected(scratch, base, first, second)) == sorted(expected)
