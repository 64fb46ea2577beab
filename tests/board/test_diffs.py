from pcc_board import diffs


def file(patch, path="a.py", added=1):
    return {"path": path, "patch": patch, "added": added}


def test_lines_are_numbered_as_git_counts_them():
    patch = "--- a/a.py\n+++ b/a.py\n@@ -7,2 +9,2 @@ f\n a\x0cb\r\n--- c\n\\ No newline\n+++ d"
    (shown,) = diffs.of([file(patch)])
    assert [line for line in shown.lines if line.kind != "hunk"] == [
        ("same", 7, 9, "a\x0cb"),
        ("del", 8, None, "-- c"),
        ("add", None, 10, "++ d"),
    ]


def test_a_long_file_waits_on_a_page_of_its_own():
    records = [file("@@ -0,0 +1,5000 @@" + "\n+x" * 5000, "lock"), file("@@ -0,0 +1 @@\n+y")]
    assert [shown.lines and len(shown.lines) for shown in diffs.of(records)] == [None, 2]
    assert [len(shown.lines) for shown in diffs.of(records, only="lock")] == [5001]
