import fnmatch
import itertools
import random

import pytest

from pcc_claim import globs
from pcc_claim.paths import Paths
from pcc_common.errors import UsageError
from pcc_common.vcs import repos


@pytest.fixture
def pattern(repo):
    paths = Paths(repos.require(str(repo)).repo)
    return lambda text: paths.spelled(text, str(repo))


def words(alphabet, longest):
    sizes = range(1, longest + 1)
    return [word for size in sizes for word in itertools.product(alphabet, repeat=size)]


def matches(glob, path):
    """The yardstick: fnmatch for a name, and plain recursion for `**`."""
    if not glob or not path:
        return not glob and not path
    if glob[0] == "**":
        return len(glob) == 1 or matches(glob[1:], path) or matches(glob, path[1:])
    return fnmatch.fnmatchcase(path[0], glob[0]) and matches(glob[1:], path[1:])


def agrees_with_brute_force(overlap, matched):
    answers = set()
    for a, b in itertools.product(matched, repeat=2):
        answers.add(expected := not matched[a].isdisjoint(matched[b]))
        assert overlap(a, b) == expected, (a, b)
    return answers == {True, False}


def test_two_globs_of_one_name_overlap_exactly_when_some_name_matches_both():
    tokens = ["a", "b", ".", "*", "?", "[ab]", "[!a]", "[b-c]"]
    spellings = sorted({"".join(word) for word in words(tokens, 3)} - {"**"})
    names = {"".join(word) for word in words("abc.", 5)} - {".", ".."}
    chosen = [*random.Random(1).sample(spellings, 120), ".?", "?."]
    matched = {glob: set(fnmatch.filter(names, glob)) for glob in chosen}

    def overlap(a, b):  # The first reading: the last takes brackets for part of a name.
        return globs.overlap(globs.parse(a)[:1], globs.parse(b)[:1])

    assert agrees_with_brute_force(overlap, matched)


def test_two_globs_of_many_names_overlap_exactly_when_some_path_matches_both(pattern):
    candidates = words(["a", "b", "a*", "*b", "*", "**", "**"], 3)
    chosen = random.Random(2).sample([glob for glob in candidates if "*" in "".join(glob)], 90)
    paths = words(["a", "b", "ab"], 5)
    matched = {glob: {path for path in paths if matches(glob, path)} for glob in chosen}
    made = {glob: pattern("/".join(glob)) for glob in chosen}
    assert agrees_with_brute_force(lambda a, b: made[a].overlaps(made[b]), matched)
    for path in words(["a", "b", "ab"], 3):
        file = pattern("/".join(path))
        assert [g for g in made if made[g].overlaps(file)] == [
            g for g in made if path in matched[g]
        ]


def test_the_forms_that_people_write(pattern):
    for a, b, expected in [
        ("src/a*", "src/*.py", True),
        ("src/", "src2/", False),
        ("src/", "src2/f.py", False),
        ("src/", "**/*.py", True),
        ("src/*.py", "src/deep/f.py", False),
        ("**/*.py", "**/*.js", False),
        ("**/*.py", "README.md", False),
        (".", "any/thing", True),
        ("new", "new/f.py", True),
        ("*/", "src/deep/f.py", True),
        ("*/", "README.md", False),
        ("src/*.{ts,tsx}", "src/a.tsx", True),
        ("src/*.{ts,tsx}", "src/*.js", False),
        ("{src,lib/{a,b}}/", "lib/b/f.py", True),
        ("app/[id].tsx", "app/[id].tsx", True),
        ("app/[[...slug]]/*.tsx", "app/[[...slug]]/page.tsx", True),
        ("{{cookiecutter.name}}/f.py", "*/f.py", True),
        ("a[", "a*", True),
        ("[]a]x", "]x", True),
        (r"what\?", "whats", False),
        ("*a" * 40 + "*b", "a" * 200, False),
    ]:
        assert pattern(a).overlaps(pattern(b)) == expected, (a, b)
        assert pattern(b).overlaps(pattern(a)) == expected, (b, a)


def test_a_glob_that_cannot_be_understood_is_refused(pattern):
    for text in ["", "src/*/../x", "[[:alpha:]]*", "{a,b}" * 7, "a" * 5000]:
        with pytest.raises(UsageError):
            pattern(text)
