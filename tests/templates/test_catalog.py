"""Finding and reading templates, and what a box does about the versions that they want."""

import json
import os

import pytest

from pcc_common.config import Config
from pcc_common.errors import UsageError
from pcc_sandbox.templates import catalog
from support import boxes, podman, world
from templates import projects


def test_yours_stand_in_front_of_the_built_in_ones_and_a_broken_one_spoils_no_other(tool):
    projects.own_template("node-20-typescript", '\ufeffdescription = "mine"\r\n')
    projects.own_template("broken", "setup = ")

    listed = tool.ask("templates", "list", status=2)

    assert [(each["name"], each["source"]) for each in listed] == [
        ("node-20-typescript", "user"),
        ("python-3.12-fastapi", "built_in"),
    ]
    shown = tool.run("templates", "show", "python-3.12-fastapi", "--table").stdout.decode()
    assert '\n  python -m venv "$VIRTUAL_ENV"\n' in shown


def test_a_repositorys_template_needs_trust_in_it_as_it_is_now(tool, repo):
    def define(command):
        templates = {"ours": {"setup": [command]}}
        world.write(repo, {".parallel-cc.json": json.dumps({"sandbox": {"templates": templates}})})

    define("make deps")
    assert "pcc trust" in tool.said("create", "--template", "ours", status=2)
    world.run("parallel-cc", "trust")
    (ours,) = tool.ask("templates", "show", "ours")
    assert (ours["source"], ours["setup"]) == ("repository", ["make deps"])
    define("make mischief")
    assert "there is no template 'ours'" in tool.said("templates", "show", "ours", status=2)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("setup = npm ci", r"not valid TOML.*line 1"),
        ("set_up = 'x'", "'set_up' is not a key"),
        ("setup = [1]", "setup must be a string, or a list"),
        ("[requires]\npython = 3.10", "Put the value of python in quotes"),
        ("[requires]\nnode = '>=20'", 'must look like node = "20"'),
        ("[variables]\nA = 'b'\nsetup = 'x'", "Move that line above"),
        ("[variables]\n'A;B' = 'b'", "cannot set 'A;B'"),
        ("lockFiles = ['../x']", "must stay inside the project"),
    ],
)
def test_a_wrong_template_is_refused_with_its_file_and_the_cause(text, complaint):
    projects.own_template("wrong", text)
    with pytest.raises(UsageError, match=f"wrong.toml.*{complaint}"):
        catalog.named(Config(None), "wrong")


def test_a_native_box_prefers_the_version_warns_of_another_and_refuses_none(tool, native, scratch):
    def install(path, version):
        world.write(scratch, {path: f"#!/bin/sh\necho Lang v{version}\n"})
        (scratch / path).chmod(0o755)

    os.environ["PCC_SANDBOX_REGISTRIES"] = "false"
    os.environ["PATH"] += f":{scratch}/langenv/shims"
    projects.own_template("t", '[requires]\nlang = "3.1"')
    create = ("create", "--template", "t")
    assert "t needs lang 3.1, and your PATH has no lang." in tool.said(*create, status=3)

    install("langenv/shims/lang", "3.12.0")
    assert "wants lang 3.1, which your PATH lacks. The box uses 3.12.0." in tool.said(*create)

    install("langenv/versions/3.1.4/bin/lang", "3.1.4")
    assert tool.sh(tool.create(template="t"), "lang") == "Lang v3.1.4"


def test_a_template_names_the_image_unless_the_environment_does(tool, scratch):
    from support import e2b_service

    boxes.needs_bubblewrap()
    os.environ["PCC_SANDBOX_REGISTRIES"] = "false"
    projects.own_template("t", 'e2bTemplate = "custom"')
    with e2b_service.Service(scratch / "e2b") as service, boxes.using(service.environment()):
        tool.create(template="t")
        tool.create(template="t", env={"E2B_TEMPLATE": "base"})
    assert [body["templateID"] for body in service.created] == ["custom", "base"]


def test_an_image_may_be_a_dockerfile(tool):
    os.environ["PCC_SANDBOX_REGISTRIES"] = "false"
    projects.own_template("t", f'image = """\nFROM {podman.IMAGE}\nENV BUILT=yes\n"""')
    with podman.engine() as engine, boxes.using(engine | {"DOCKER_IMAGE": ""}):
        box = tool.create("--provider", "docker", "--no-network", template="t")
        assert tool.sh(box, "echo $BUILT") == "yes"
