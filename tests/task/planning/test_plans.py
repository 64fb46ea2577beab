import pytest

from pcc_common.errors import UsageError
from pcc_task.planning import plans, task_lists
from support import world


def phase(scratch, plan, wanted):
    world.write(scratch, {"PLAN.md": plan})
    return plans.single(None, (), wanted, str(scratch), str(scratch))


@pytest.mark.parametrize(
    "heading",
    [
        "## Phase 2: Login",
        "### **Phase 2: Login**",
        "## 2. Phase 2: Login",
        "## 🚀 Phase 2: Login",
        "**Phase 2: Login**",
        "- [ ] Phase 2: Login",
        "Phase 2: Login\r",
    ],
)
def test_a_phase_is_found_however_it_is_headed(scratch, heading):
    plan = f"## Phase 20: Later\n## Phase 2.1: Part\n{heading}\n"

    assert phase(scratch, plan, "02").title == "Phase 2: Login"


def test_a_mention_in_prose_or_code_is_no_phase(scratch):
    plan = "## Phase 1\nThis comes before phase 2.\n```sh\n# Phase 2\n```\n"

    with pytest.raises(UsageError, match=r"no phase 2\. It has 1\."):
        phase(scratch, plan, "2")


def test_several_files_are_joined_and_those_in_the_checkout_go_along(scratch):
    world.write(scratch, {"repo/docs/a.md": "\ufeff# First\r\n", "b.md": "second".encode("utf-16")})
    top = scratch / "repo"
    prompt = plans.single(None, ("a.md", "../../b.md"), None, str(top / "docs"), str(top))

    assert prompt == plans.Prompt("# First\r\n\n\nsecond", "First", None, ("docs/a.md",))


@pytest.mark.parametrize(
    "content",
    [
        "Add login\nAdd search\n",
        "\ufeffAdd login \r\n\r\n  Add search",
        "Add login\rAdd search\r",
        "Add login\nAdd search\n".encode("utf-16"),
        "# Tonight\n\n- [ ] Add login\n- [x] Old\n  with more\n* Add search\n",
        '```json\n["Add login", "Add search"]\n```\n',
        "1. Add login\n2) Add search\n",
        '{"prompt": "Add login"}\n\n{"prompt": "Add search", "name": "s"}\n',
        '[\n "Add login",\n {"prompt": "Add search"}\n]',
    ],
)
def test_a_list_of_tasks_is_read_as_people_write_it(scratch, content):
    world.write(scratch, {"tasks": content})

    assert [prompt.text for prompt in task_lists.listed("tasks")] == ["Add login", "Add search"]


def test_an_indented_line_belongs_to_its_list_item(scratch):
    world.write(scratch, {"tasks": "- Add login\n  - with OAuth\n- #12 is a bug: fix it\n"})

    assert [p.text for p in task_lists.listed("tasks")] == [
        "Add login\n- with OAuth",
        "#12 is a bug: fix it",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"prompt": "a"}\n{"prompt": ', "line 2: not valid JSON"),
        ('{"type": "session"}', "line 1: not a task"),
        ('// exported\n{"prompt": "a"}', "line 1: not valid JSON"),
        ("For tonight:\n- Add login\n", "line 1: this is outside the list"),
        (b"caf\xe9", "not UTF-8"),
    ],
)
def test_a_bad_list_is_refused_with_its_line(scratch, content, cause):
    world.write(scratch, {"tasks": content})

    with pytest.raises(UsageError, match=cause):
        task_lists.listed("tasks")
