import pytest

from support import boxes, world


@pytest.fixture
def other(scratch):
    with boxes.provider("ssh", scratch):
        yield scratch / "ssh"


def test_the_box_is_on_the_other_machine_and_outlasts_a_time_without_it(other, tool):
    box = tool.create()
    tool.sh(box, "echo there >file; exit 255", status=255)
    assert (other / "pcc/boxes" / box["id"] / "work/file").read_text() == "there\n"
    settings = (other / "ssh_config").read_text()
    (other / "ssh_config").write_text(settings + "NoSuchOption 1\n")
    assert "cannot run pcc on other" in tool.refusal("kill", box["id"], status=3)
    assert [listed["state"] for listed in tool.ask("list")] == ["running"]
    (other / "ssh_config").write_text(settings)
    tool.ask("kill", box["id"])
    assert not any((other / "pcc/boxes").iterdir())


def test_a_machine_that_is_unknown_or_lacks_pcc_is_refused_without_a_question(other, tool):
    known = (other / "known_hosts").read_text()
    world.write(other, {"known_hosts": ""})
    assert "Host key verification failed" in tool.refusal("create", status=3)
    world.write(other, {"known_hosts": known})
    said = tool.refusal("create", env={"PCC_SSH_COMMAND": "no-pcc"}, status=3)
    assert "not found" in said and "ssh.command" in said
