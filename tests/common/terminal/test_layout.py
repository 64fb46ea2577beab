from hypothesis import given, settings
from hypothesis import strategies as st

from pcc_common import output
from pcc_common.terminal import layout
from pcc_common.terminal.layout import Cell


def drawn(width, *rows):
    cells = [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in rows]
    return list(layout.lines(cells, width))


def test_brief_forms_are_used_only_when_they_are_needed_and_enough():
    rows = ["NAME", "PATH"], ["auth", Cell("~/shop-worktrees/auth", brief="…/auth")]
    assert drawn(27, *rows)[1:] == ["auth  ~/shop-worktrees/auth"]
    assert drawn(26, *rows)[1:] == ["auth  …/auth"]
    assert drawn(11, *rows) == ["NAME", "auth", "    path:", "    ~/shop-worktrees/auth"]


def test_prose_in_the_last_column_is_folded_in_place():
    assert drawn(30, ["ID", "TEXT"], ["1", "the User model is now called Account"], ["2", ""]) == [
        "ID  TEXT",
        "1   the User model is now",
        "    called Account",
        "2",
    ]


def test_one_long_word_sends_only_its_own_cell_below():
    rows = ["KEY", "VALUE"], ["a", "1h"], ["b", "x" * 28]
    assert drawn(32, *rows) == ["KEY  VALUE", "a    1h", "b", "    value:", "    " + "x" * 28]


def test_columns_that_do_not_fit_go_below_with_their_names_and_a_link_stays_whole():
    link = "http://127.0.0.1:4747/reviews/r-3f9c"
    assert drawn(44, ["ID", "WHAT", "URL"], ["r-3f9c", "Try the login page", link]) == [
        "ID      WHAT",
        "r-3f9c  Try the login page",
        "    url:",
        f"    {link}",
    ]


prose = st.lists(st.text("ab-/", min_size=1, max_size=8), max_size=8).map(" ".join)


@settings(max_examples=60, deadline=None, database=None, derandomize=True)
@given(
    st.lists(st.tuples(st.just("name"), prose, prose), min_size=1, max_size=3), st.integers(20, 90)
)
def test_a_table_fits_and_keeps_every_word_in_order(rows, width):
    head, *body = drawn(width, ["N", "X", "Y"], *rows)
    assert max(map(len, [head, *body])) <= width
    words = [word for word in " ".join(body).split() if word not in ("x:", "y:")]
    assert words == " ".join(cell for row in rows for cell in row).split()


def test_a_sheet_says_that_a_list_is_empty():
    assert output.as_sheet({"type": "t", "files": [], "path": None}) == "files  none"


def test_heads_leave_the_unit_to_the_cells():
    record = {"type": "t", "duration_seconds": 90, "box_seconds": 5, "cost_usd": 1, "disk_bytes": 2}
    assert output.as_tables([record], {}).split("\n")[0] == "DURATION  BOX TIME  COST   DISK"
