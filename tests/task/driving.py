"""Driving tasks from a test, and looking at them without starting a process."""

import os
import subprocess
from contextlib import closing, suppress

import psutil

from pcc_common.state import store, workspaces
from pcc_task.state import task_log, tasks
from support import world

GATE = 'echo waiting; until [ -e "$HOME/go" ]; do sleep 0.2; done'
"""For an agent's command: stand still until `open_gate`."""


def run(command, *flags, prompt="Do the work", **options):
    """One task by a shell command. Returns its record, and what was said on stderr."""
    done = world.run("pcc-task", "run", "--prompt", prompt, "--command", command, *flags, **options)
    (record,) = world.checked_records(done.stdout)
    return record, done.stderr


def start(*arguments, **options):
    return start_verb("run", *arguments, **options)


def start_verb(*arguments, **options):
    pipe = subprocess.PIPE
    argv = ["pcc-task", *arguments]
    return subprocess.Popen(argv, stdout=pipe, stderr=pipe, text=True, **options)


def rows():
    with closing(store.connect()) as db:
        return tasks.select(db.require(tasks.SCHEMA), "1")


def row(name):
    return next((task for task in rows() if task.name == name), None)


def said(name):
    task = row(name)
    return [entry.text for entry in task_log.Reader(task).new()] if task else []


def until_waiting(name):
    world.eventually(lambda: "waiting" in said(name) or (row(name) and row(name).ended_at), 180)
    assert "waiting" in said(name)
    return row(name)


def in_box(task, script):
    return world.run("pcc-sandbox", "exec", "--no-log", "--shell", task.box, "--", script).stdout


def open_gate(task):
    in_box(task, 'touch "$HOME/go"')


def hold(name):
    with closing(store.connect()) as db:
        return workspaces.select(db, "name = ?", name)[-1].hold


def runners():
    """The runners of this test's own store."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_runner = process.cmdline()[3:5] == ["pcc_task", "runner"]
            if is_runner and process.environ().get("PCC_HOME") == os.environ["PCC_HOME"]:
                found.append(process)
    return found


def crash(*, children=False):
    for runner in runners():
        with suppress(psutil.NoSuchProcess):
            runner.suspend()
            others = runner.children() if children else []
            runner.kill()
            for other in others:
                with suppress(psutil.NoSuchProcess):
                    other.kill()
    world.eventually(lambda: not runners())
