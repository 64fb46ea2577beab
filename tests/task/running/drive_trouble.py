"""Usage: drive_trouble.py AGENT stall|limit|refused

Runs two tasks by a real agent whose scripted model has that trouble, and prints what happened as
JSON. It is a program of its own so that the model and the box share a network with only loopback.
"""

import json
import subprocess
import sys
import threading
import time

from support.model import Failure, Model, tool
from support.other_models import CodexModel, GeminiModel

WAIT, STALL = 8, "10"
agent, trouble = sys.argv[1:]
kind = {"claude": Model, "codex": CodexModel, "gemini": GeminiModel}[agent]
began = []


def limited():
    message = f"Rate limit reached. Please retry in {WAIT}s."
    error = {"type": "rate_limit_error", "code": 429, "status": "RESOURCE_EXHAUSTED"}
    return Failure(429, error | {"message": message}, (("retry-after", str(WAIT)),))


def refused():
    error = {"type": "authentication_error", "code": 401, "status": "UNAUTHENTICATED"}
    return Failure(401, error | {"message": "API key not valid."})


def troubled(request):
    is_first = not began
    began.append(time.time())
    if trouble == "stall" and is_first:
        threading.Event().wait(600)
    if trouble == "limit" and time.time() < began[0] + WAIT - 0.5:
        return limited()
    return "Finished."


def first_step(request):
    if trouble == "refused":
        return refused()
    command = "echo once >> made.txt"
    return tool("Bash", command=command) if agent == "claude" else kind.shell(command)


with kind(first_step, troubled, troubled) as model:
    model.server.daemon_threads, model.server.block_on_close = True, False
    flags = ["--model=gemini-2.5-flash"] if agent == "gemini" else []
    argv = ["pcc-task", "run", f"--agent={agent}", "--max-concurrent=1", "--task=One", "--task=Two"]
    env = model.environment() | {"PCC_BUDGET_BOX_RATES": '{"native": 1}'}
    env |= {"PCC_TASK_STALL": STALL} if trouble == "stall" else {}
    done = subprocess.run([*argv, *flags, "--timeout=4m"], env=env, capture_output=True, text=True)
    heard = json.dumps(model.requests)
    again = None
    if trouble == "refused":
        trouble = None
        again = subprocess.run(["pcc-task", "retry", "--all"], env=env, capture_output=True).stdout
result = {"out": done.stdout, "err": done.stderr, "heard": heard, "again": again and again.decode()}
print(json.dumps(result))
