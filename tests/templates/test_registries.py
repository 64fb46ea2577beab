"""A box with an allow-list reaches the registries of the user's own npm and pip."""

import os
import shutil
from pathlib import Path

import pytest

from pcc_sandbox.network import registries
from support import boxes, world
from templates import index, projects


@pytest.mark.heavy
def test_npm_and_pip_install_with_no_template_and_carry_no_credential(tool, repo, scratch):
    world.needs("npm")
    with index.serving() as server, index.serving() as scoped, boxes.provider("srt", scratch):
        npmrc = f"registry=http://{server.host}/npm/\n//{server.host}/npm/:_authToken=t0ken\n"
        npmrc += f"@types:registry=http://me:t0ken@{scoped.host}/npm/\n"
        pip = f"[global]\nindex-url = http://me:t0ken@{server.host}/simple/\n"
        world.write(Path.home(), {".npmrc": npmrc, ".config/pip/pip.conf": pip})
        world.write(repo, {".npmrc": "registry=http://127.0.0.1:9/\n", "package.json": "{}"})
        os.environ.update(projects.with_our_python(scratch))

        (box,) = tool.ask("create")
        npm = "npm install --no-audit --no-update-notifier ms @types/estree"
        tool.sh(box, f"{npm} && python -m pip install --target lib iniconfig")

        assert tool.sh(box, "ls -d lib/iniconfig node_modules/ms node_modules/@types/estree")
        assert "127.0.0.1:9" not in box["allowed_hosts"]
        assert {login for _, login in server.requests + scoped.requests} == {None}
        assert scoped.requests
        world.run("grep", "-r", "-D", "skip", "t0ken", scratch / "pcc", status=1)

        (closed,) = tool.ask("create", env={"PCC_SANDBOX_REGISTRIES": "false"})
        assert server.host not in closed["allowed_hosts"]


def test_the_clients_are_asked_again_only_when_their_settings_change(scratch):
    npm = world.needs("npm")
    world.write(scratch, {"bin/npm": f'#!/bin/sh\necho >>"{scratch}/asked"\nexec {npm} "$@"\n'})
    (scratch / "bin/npm").chmod(0o755)
    assert shutil.which("npm") == str(scratch / "bin/npm")

    usual = registries.find()
    assert usual.npm["registry"].startswith("http")
    assert registries.find() == usual
    assert (scratch / "asked").read_text() == "\n"

    world.write(Path.home(), {".npmrc": "registry=http://127.0.0.1:1/\n"})
    assert "127.0.0.1:1" in registries.find().hosts


def test_only_the_certificates_of_a_file_go_in(scratch):
    certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    key = certificate.replace("CERTIFICATE", "PRIVATE KEY")
    world.write(scratch, {"both.pem": key + certificate})

    files, _ = registries.Registries({}, {"cert": f"{scratch}/both.pem"}, []).for_home("/h")

    assert files[".pcc-registries/cert.pem"] == certificate.encode()
    assert b"cert=/h/.pcc-registries/cert.pem" in files[".pcc-registries/pip.conf"]
