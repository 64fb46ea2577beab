"""Usage: drive_repair.py AGENT box|workspace

Has a real agent, on its scripted model, do work that fails to land and then repair it. Prints what
happened as JSON. It is a program of its own so that all can share a network with only loopback.
"""

import json
import os
import sys
from pathlib import Path

from pcc_common import agents
from pcc_common.agents.headless import Launch
from support import world
from support.model import Model, tool
from support.other_models import CodexModel, GeminiModel
from task.repairing import shop

agent, how = sys.argv[1:]
repo = Path.cwd()
path = repo.with_name("repo-worktrees") / "service"
PROMPT = "Make each item cost one coin more."
MODEL = ["--model=gemini-2.5-flash"] if agent == "gemini" else []
kind = {"claude": Model, "codex": CodexModel, "gemini": GeminiModel}[agent]


def shell(command):
    return tool("Bash", command=command) if agent == "claude" else kind.shell(command)


def in_a_box(request):
    is_repair = "could not land" in json.dumps(request)
    return shell(shop.writing(shop.BOTH if is_repair else shop.SERVED))


def in_its_workspace():
    """An edit, which needs no permission, after a command that would need one."""
    forbidden = shell(f"touch {Path.home()}/escaped")
    if agent == "claude":
        file = str(path / "shop.py")
        return (
            forbidden,
            tool("Read", file_path=file),
            tool("Write", file_path=file, content=shop.BOTH),
        )
    if agent == "gemini":
        return forbidden, tool("write_file", file_path="shop.py", content=shop.BOTH)
    return forbidden, shell(shop.writing(shop.BOTH))


script = [in_a_box] if how == "box" else ["I remember the coin.", *in_its_workspace()]
with kind(*script, "Kept the tax and the service.") as model:
    os.environ.update(model.environment())
    world.commit(repo, shop.FILES)
    if how == "box":
        run = ("run", "--agent", agent, *MODEL, "--name=service", "--keep-prompt")
        world.run("pcc-task", *run, "--prompt", PROMPT, "--timeout=4m")
    else:
        adapter = agents.named(agent)
        own = adapter.home_files(Launch(base_url=os.environ[adapter.BASE_URL]))
        if agent == "codex":  # By default it may write anywhere in /tmp, where this HOME is.
            own[".codex/config.toml"] += "[sandbox_workspace_write]\nexclude_slash_tmp = true\n"
        world.write(Path.home(), own)
        os.environ.update(adapter.VARIABLES, CODEX_API_KEY="dummy")
        headless = ["exec"] if agent == "codex" else ["-p"]
        shop.workspace("service", {"shop.py": shop.SERVED})
        world.run("pcc-session", "resume", "service", "--", agent, *MODEL, *headless, PROMPT)
    world.commit(repo, {"shop.py": shop.TAXED})
    failed = world.run("pcc-merge", "land", "--test=grep -q '2 + 1' shop.py", "service", status=1)
    done = world.run("pcc-task", "repair", "-", "--land", *MODEL, stdin=failed.stdout, status=None)
print(json.dumps({"out": done.stdout, "err": done.stderr, "heard": model.heard}))
