import pytest

from support import boxes, e2b_service


@pytest.fixture
def service(scratch):
    boxes.needs_bubblewrap()
    with e2b_service.Service(scratch / "e2b") as running, boxes.using(running.environment()):
        yield running


def test_a_key_chooses_e2b_and_its_rate_is_named(service, tool):
    env = {"E2B_TEMPLATE": "custom", "PCC_E2B_HOURLY_RATE": "0.25"}
    done = tool.run("create", "--name", "a", "--no-network", "--timeout", "50m", env=env)
    assert b"with e2b (vm) at $0.25 an hour" in done.stderr
    [asked] = service.created
    assert (asked["templateID"], asked["timeout"]) == ("custom", 3000)
    assert asked["allow_internet_access"] is False
    assert tool.ask("show", "a")[0]["metrics"]["memory_bytes"] > 0
    assert "no longer" in tool.refusal("extend", "a", "2h", status=1)
    tool.ask("kill", "a")
    assert not service.sandboxes


def test_a_lifetime_that_the_plan_refuses_is_cut_short_with_a_warning(service, tool):
    assert b"and no longer" in tool.run("create", "--name", "a", "--timeout", "2h").stderr
    assert service.created[-1]["timeout"] == 3600
    tool.ask("kill", "a")


def test_a_refusal_is_one_line_and_leaves_no_box(service, tool):
    wrong = {"E2B_API_KEY": "e2b_" + "1" * 40}
    assert "refuses E2B_API_KEY" in tool.refusal("create", env=wrong, status=3)
    assert "'none' not found" in tool.refusal("create", env={"E2B_TEMPLATE": "none"}, status=3)
    assert tool.ask("list", "--all") == []


def test_using_a_box_does_not_lengthen_its_life_and_no_key_does_not_end_it(service, tool):
    box = tool.create("--timeout", "200")
    [sandbox] = service.sandboxes.values()
    end = sandbox.end
    tool.sh(box, "true")
    assert sandbox.end < end + 30
    no_key = {"E2B_API_KEY": ""}
    assert "E2B_API_KEY is not set" in tool.refusal("kill", box["id"], env=no_key, status=3)
    assert [listed["state"] for listed in tool.ask("list", env=no_key)] == ["running"]
    tool.ask("kill", box["id"])
