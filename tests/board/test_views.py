import pytest

from pcc_board import chart, conflicts, refusals, work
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


def test_a_file_is_listed_once_and_a_session_named_like_the_target_has_its_own_column():
    def conflict(path, other, with_target=False, resolvable=False):
        found = {"path": path, "between": ["auth", other]}
        return found | {"with_target": with_target, "resolvable": resolvable}

    found = [conflict("a", "main", resolvable=True), conflict("b", "main", resolvable=True)]
    radar = conflicts.of([*found, conflict("b", "main", with_target=True)])
    assert [(f.path, f.sides, f.targets, f.resolvable) for f in radar.files] == [
        ("b", ["auth", "main"], ["main"], False),
        ("a", ["auth", "main"], [], True),
    ]
    assert radar.columns == [("auth", False), ("main", False), ("main", True)]
    assert len(radar.cells["main", "auth", False]) == 2
    assert len(radar.cells["auth", "main", True]) == 1


def test_a_row_keeps_its_id_whichever_tool_answers_first():
    about = {"name": "auth", "branch": "auth", "ended_at": None}
    session = {"type": "session", "id": "s-1", "workspace_id": "w-1", **about}
    workspace = {"type": "workspace", "id": "w-1", **about}
    for records in ([session], [workspace], [session, workspace]):
        assert [one.row.id for one in work.of(records)] == ["w-1"]


def test_a_refusal_names_controls_but_a_whole_command_keeps_its_flags():
    said = refusals.in_our_words("Run `pcc run --name x`, or land with --accept.")
    assert said == "Run `pcc run --name x`, or land with “Land it anyway” ticked."
