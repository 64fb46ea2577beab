import pytest

from pcc_board import chart, matrix, work_rows
from pcc_common.system.clock import stamp

NOW = 1_800_000_000 + 900


def test_the_chart_spreads_a_cost_over_its_task_and_ends_a_dead_session():
    def record(kind, start, end, **more):
        times = {"started_at": stamp(NOW - start), "ended_at": end and stamp(NOW - end)}
        return {"type": kind, **times, **more}

    sessions = [
        record("session", 10 * 86400, None, alive=True),
        record("session", 3600, None, alive=False, acted_at=stamp(NOW - 3500)),
    ]
    tasks = [record("task", 1800, 1, cost_usd=3.0), record("task", 99_000, 98_000, cost_usd=50.0)]
    drawn = chart.of(sessions, [*tasks, {"started_at": None}], NOW)
    assert [slot[1:] for slot in drawn.slots[-3:]] == [(2, 0, 0), (1, 1, 1.5), (1, 1, 3.0)]
    assert (drawn.slots[0].sessions, drawn.peak, drawn.spent) == (1, 2, pytest.approx(3))


def test_a_session_named_like_the_target_has_its_own_column():
    conflicts = [
        {"between": ["auth", "main"], "with_target": with_target, "resolvable": False}
        for with_target in (True, False, False)
    ]
    drawn = matrix.of(conflicts)
    assert drawn.columns == [("auth", False), ("main", False), ("main", True)]
    assert len(drawn.cells["main", "auth", False].conflicts) == 2
    assert len(drawn.cells["auth", "main", True].conflicts) == 1


def test_a_row_keeps_its_id_whichever_tool_answers_first():
    about = {"name": "auth", "branch": "auth", "path": "/w/auth", "ended_at": None}
    session = {
        "type": "session",
        "id": "s-1",
        "workspace_id": "w-1",
        "shown_status": "idle",
        **about,
    }
    workspace = {"type": "workspace", "id": "w-1", "reason": None, "created_at": None, **about}
    sessions = {"sessions": [session | {"activity_since": None}]}
    workspaces = {"workspaces": [workspace]}
    for known in (sessions, workspaces, sessions | workspaces):
        assert [row.id for row in work_rows.rows(known, {})] == ["w-1"]
