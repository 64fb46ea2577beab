"""Usage: drive_agent.py AGENT PROMPT [FLAG…]

Runs one task by a real agent against its scripted model, and prints what happened as JSON. It is a
program of its own so that the model and the box can share a network that has only loopback.
"""

import json
import subprocess
import sys

from support.model import Model, tool
from support.other_models import CodexModel, GeminiModel

KEYS = {"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY"}
WORK = (
    "echo made > made.txt; git add -A; git commit -qm 'Make it'; "
    "id -u > user.txt; env | cut -d= -f1 | grep _API_KEY > keys.txt"
)

agent, prompt, *flags = sys.argv[1:]
key = f"dummy-key-of-{agent}"
last_words = f"All done with {key}."
if agent == "claude":
    model = Model(tool("Bash", command=WORK), last_words)
else:
    kind = {"codex": CodexModel, "gemini": GeminiModel}[agent]
    model = kind(kind.shell(WORK), last_words)
with model:
    keys = {variable: f"dummy-key-of-{name}" for name, variable in KEYS.items()}
    argv = ["pcc-task", "run", "--agent", agent, "--prompt", prompt, "--timeout", "4m", *flags]
    done = subprocess.run(argv, env=model.environment() | keys, capture_output=True, text=True)
heard = model.heard if model.requests else ""
print(
    json.dumps({"status": done.returncode, "out": done.stdout, "err": done.stderr, "heard": heard})
)
