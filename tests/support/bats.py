"""Runs .bats files under pytest, so that one command spreads all tests over the cores."""

import os
import re
import shutil
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path

import pytest

from support import world


class BatsFile(pytest.File):
    def collect(self):
        for name in re.findall(r'^@test "(.*)" \{', self.path.read_text(), re.MULTILINE):
            yield BatsTest.from_parent(self, name=name)

    @cached_property
    def results(self):
        """Each test's TAP lines, from one run of those in the file that pytest selected."""
        selected = [item.name for item in self.session.items if item.parent is self]
        pattern = "|".join(re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", name) for name in selected)
        path = f"{os.environ['PATH']}:{world.NODE_COMMANDS.parent}/bats/bin"
        bats = shutil.which("bats", path=path) or world.missing("bats")
        with tempfile.TemporaryDirectory() as scratch:
            env = {**world.environment(Path(scratch)), "PCC_TEST_RECORDS": f"{scratch}/records"}
            argv = [
                bats,
                "--tap",
                "--print-output-on-failure",
                "--filter",
                f"^({pattern})$",
                self.path,
            ]
            done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True)
            if os.path.exists(env["PCC_TEST_RECORDS"]):
                world.checked_records(Path(env["PCC_TEST_RECORDS"]).read_text())
        tap = (done.stdout + done.stderr).decode(errors="replace")
        return re.split(r"^(?=(?:not )?ok \d+ )", tap, flags=re.MULTILINE)


class BatsTest(pytest.Item):
    def runtest(self):
        verdict = re.compile(rf"(not )?ok \d+ {re.escape(self.name)}(?: # skip ?(.*))?$", re.M)
        for result in self.parent.results:
            if found := verdict.match(result):
                if found[1]:
                    pytest.fail(result, pytrace=False)
                if found[2] is not None:
                    pytest.skip(found[2])
                return
        pytest.fail("bats did not run it:\n" + "".join(self.parent.results), pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name
