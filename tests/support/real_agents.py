"""Each agent's real program, set up in the scratch HOME as its user would have it."""

import json
import os
import subprocess
from pathlib import Path

from pcc_common import agents
from pcc_common.agents.headless import Launch
from support import world
from support.model import Model, tool
from support.other_models import CodexModel, GeminiModel


class Claude:
    name, MODEL = "claude", Model
    FLAGS = ("--permission-mode", "acceptEdits", "--allowedTools=Bash,mcp__plugin_pcc_parallel-cc")
    VARIABLES = {}  # noqa: RUF012
    ASKING_FLAGS = ("--permission-mode=acceptEdits",)
    """With these it edits freely, and shows QUESTION at a step from `asking`."""
    QUESTION = "Do you want to proceed?"

    def __init__(self, scratch, *script):
        self.model = self.MODEL(*script)
        (scratch / "bin").mkdir(exist_ok=True)
        if not (link := scratch / "bin" / self.name).exists():
            link.symlink_to(world.needs_npm(self.name))

    def __enter__(self):
        self.model.__enter__()
        self.configure()
        return self

    def __exit__(self, *_):
        self.model.__exit__()

    def configure(self):
        pass

    def run(self, *argv, status=0, stdin="", cwd=None, env=None):
        """Run ARGV with nothing in its environment but what leads the agent to its model."""
        environment = self.model.environment() | self.VARIABLES | (env or {})
        argv = [str(word) for word in argv]
        done = subprocess.run(
            argv, env=environment, cwd=cwd, input=stdin, capture_output=True, text=True
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    def settle_in(self, repo):
        """Answer what it asks at its first start on a terminal, and return its variables."""
        answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(repo): {"hasTrustDialogAccepted": True}},
        }
        world.write(Path.home(), {".claude.json": json.dumps(answers)})
        return self.model.environment() | self.VARIABLES

    def prompted(self, text):
        """Its command line for one turn."""
        return (self.name, *self.FLAGS, "-p", text)

    @staticmethod
    def shell(command):
        return tool("Bash", command=command)

    @classmethod
    def asking(cls, command):
        return cls.shell(command)

    @staticmethod
    def write(path):
        return tool("Write", file_path=str(path), content="made\n")

    @staticmethod
    def mcp(name, **arguments):
        return tool(f"mcp__plugin_pcc_parallel-cc__{name}", **arguments)


class Codex(Claude):
    name, MODEL = "codex", CodexModel
    VARIABLES = {"CODEX_API_KEY": "dummy"}  # noqa: RUF012
    ASKING_FLAGS = ("--sandbox=workspace-write", "--ask-for-approval=on-request")
    QUESTION = "Would you like to run the following command?"
    shell = staticmethod(CodexModel.shell)

    def configure(self):
        launch = Launch(base_url=f"{self.model.url}/v1")
        ((path, text),) = agents.named("codex").home_files(launch).items()
        # On a busy machine it would ask the model before the MCP server has listed its tools.
        patient = "mcp_optional_startup_grace_ms = 60000"
        world.write(Path.home(), {path: f'model = "gpt-5"\n{patient}\n{text}'})

    def settle_in(self, repo):
        with open(Path.home() / ".codex/config.toml", "a") as file:
            file.write(f'\n[projects."{repo}"]\ntrust_level = "trusted"\n')
        return super().settle_in(repo)

    def prompted(self, text):
        return (self.name, "exec", "--sandbox", "workspace-write", text)

    @classmethod
    def asking(cls, command):
        step = cls.shell(command)
        step["input"] |= {"sandbox_permissions": "require_escalated", "justification": "To commit"}
        return step

    @staticmethod
    def write(*paths):
        added = "".join(f"*** Add File: {path}\n+made\n" for path in paths)
        return Codex.shell(f"apply_patch <<'END'\n*** Begin Patch\n{added}*** End Patch\nEND")

    @staticmethod
    def mcp(name, **arguments):
        return tool(name, **arguments) | {"namespace": "mcp__parallel_cc"}


class Gemini(Claude):
    name, MODEL = "gemini", GeminiModel
    FLAGS = ("--approval-mode=yolo",)
    ASKING_FLAGS = ("--approval-mode=auto_edit",)
    QUESTION = "Allow execution of"
    # It would start twice, only to give itself a larger heap.
    VARIABLES = {"GEMINI_CLI_NO_RELAUNCH": "true"}  # noqa: RUF012
    shell = staticmethod(GeminiModel.shell)

    def configure(self):
        ((path, text),) = agents.named("gemini").home_files(Launch()).items()
        settings = json.loads(text) | {"model": {"name": "gemini-2.5-flash"}}
        trusted = json.dumps({os.getcwd(): "TRUST_FOLDER"})
        world.write(
            Path.home(), {path: json.dumps(settings), ".gemini/trustedFolders.json": trusted}
        )

    @staticmethod
    def write(path):
        return tool("write_file", file_path=str(path), content="made\n")

    @staticmethod
    def mcp(name, **arguments):
        return tool(f"mcp_parallel-cc_{name}", **arguments)


KINDS = {kind.name: kind for kind in (Claude, Codex, Gemini)}
