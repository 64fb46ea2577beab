import pytest

from pcc_board import comment_places
from pcc_common.vcs import git


@pytest.mark.parametrize(
    ("after", "lines"),
    [
        ("xyabcd", [3, 4, 5, 6]),
        ("abxcd", [1, 2, 4, 5]),
        ("ad", [1, None, None, 2]),
        ("xbyycz", [None, 2, 5, None]),
    ],
)
def test_a_line_keeps_its_comment_until_it_is_changed(repo, after, lines):
    old, new = (
        git.text(str(repo), "hash-object", "-w", "--stdin", stdin="\n".join([*text, ""]).encode())
        for text in ("abcd", after)
    )
    changed = [{"path": "new:name", "old_path": "f", "old_blob": old, "new_blob": new}]
    seen = [(f"f:{line}", old) for line in (1, 2, 3, 4)]
    seen += [("f:-2", old), ("gone:1", "1" * 40), ("f:1", "1" * 40)]
    found = comment_places.follow(str(repo), changed, seen)
    assert [None if one.is_outdated else one.place for one in found] == [
        *(line and f"new:name:{line}" for line in lines),
        *("new:name:-2", None, None),
    ]
