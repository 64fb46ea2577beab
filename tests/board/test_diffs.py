from pcc_board import diffs


def file(patch, path="a.py", added=1):
    return {"path": path, "patch": patch, "added": added}


def test_lines_are_numbered_as_git_counts_them():
    patch = "--- a/a.py\n+++ b/a.py\n@@ -7,2 +9,2 @@ f\n a\x0cb\r\n--- c\n\\ No newline\n+++ d"
    (shown,) = diffs.page([file(patch)], None).shown
    assert [line for line in shown.lines if line.kind != "hunk"] == [
        ("same", 7, 9, "a\x0cb"),
        ("del", 8, None, "-- c"),
        ("add", None, 10, "++ d"),
    ]


def test_next_leads_through_every_file_once_and_long_ones_come_last():
    def added(lines, path):
        return file(f"@@ -0,0 +1,{lines} @@" + "\n+x" * lines, path)

    minified = file("@@ -0,0 +1 @@\n+" + "x" * 200_000, "min.js")
    records = [added(5000, "lock"), minified, *(added(1000, f"\udcff{n}") for n in range(8))]
    pages = [diffs.page(records, None)]
    while pages[-1].next:
        pages.append(diffs.page(records, pages[-1].next.name))
    numbers = [[shown.number for shown in page.shown] for page in pages]
    assert numbers == [[3, 4, 5, 6, 7, 8], [9, 10], [1], [2]]
    assert [page.previous and page.previous.number for page in pages] == [None, 3, 9, 1]
    assert len(pages[-1].shown[0].lines[-1].text) == 200_000
    assert diffs.page(records, "nothing") == pages[0]._replace(unknown="nothing")
