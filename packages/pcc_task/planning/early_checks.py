"""What `run` checks before it starts anything, so that a night is not lost to a typo."""

import re
import shutil

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.settings.shared import TARGET, TEST, VIA, VIA_PR
from pcc_common.system import children
from pcc_common.vcs import forge
from pcc_common.work import branches
from pcc_task import agents
from pcc_task.box import history, templates
from pcc_task.planning import cost_reports
from pcc_task.state.spec import Spec


def run(caller: Caller, spec: Spec, providers: list[str | None], *, has_order: bool) -> None:
    """Raise if the run cannot work. HAS_ORDER says that some task comes after another."""
    if spec.history:
        history.check(caller, spec)
    if not spec.land:
        return
    test = _test_command(caller, spec)
    if caller.config.get(VIA) == VIA_PR:
        _check_pull_requests(caller, has_order)
    chosen = {
        cost_reports.usable_provider(caller, spec.box._replace(provider=p))[0] for p in providers
    }
    if "native" not in chosen:
        return
    # A native box has this machine's programs, and those that its set-up adds.
    agent = agents.named(spec.agent)
    if agent.PACKAGE and not shutil.which(program := agent.argv(agents.Launch())[0]):
        raise UsageError(f"{program} is not on PATH. Install it: npm install -g {agent.PACKAGE}")
    first = re.match(r"\s*([\w.+-]+)(\s|$)", test)
    if first and not templates.name_of(spec) and _sh("-c", f"command -v -- {first[1]}"):
        raise UsageError(
            f"the test command runs {first[1]}, which is not on PATH. Correct it, or have it "
            "installed in each box: pcc config set task.setup CMD",
            code="no_test",
        )


def _check_pull_requests(caller: Caller, has_order: bool) -> None:
    if has_order:
        raise UsageError(
            "with land.via=pr, --land ends at the pull request, so no task can wait for another "
            "to land. Run the later tasks once that is merged, or drop --land to stack them."
        )
    target = caller.config.get(TARGET) or branches.default(caller.repo, caller.config)
    forge.require_login(caller.repo, branches.Remotes(caller.repo).remote_of(target), timeout=120)


def _test_command(caller: Caller, spec: Spec) -> str:
    test = caller.config.get(TEST) if spec.test is None else spec.test
    if not test or not test.strip():
        raise UsageError(
            "--land needs a test command. Pass --test CMD, or run `pcc config set land.test CMD`.",
            code="no_test",
        )
    if problem := _sh("-n", "-c", test):
        raise UsageError(
            f"the test command is not valid sh: {problem}. Correct it.", code="no_test"
        )
    return test


def _sh(*args: str) -> str | None:
    """Run sh, and return its complaint if it fails."""
    done = children.run(["/bin/sh", *args], cwd="/")
    said = done.stderr.decode(errors="replace").strip().rpartition(": ")[2]
    return (said or "it fails") if done.returncode else None
