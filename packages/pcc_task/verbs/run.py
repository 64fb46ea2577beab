import os
from collections import Counter
from collections.abc import Callable
from typing import Any

import click

from pcc_common.caller import Caller
from pcc_common.cli import DURATION, Answer, verb
from pcc_common.settings import dollars
from pcc_common.system import log
from pcc_task import masking, settings
from pcc_task.box import credentials
from pcc_task.planning import cost_reports, early_checks, ordering, run_flags, submission
from pcc_task.progress import watching
from pcc_task.state import budgets, tasks
from pcc_task.state import spec as specs


def _dollars(_: object, option: click.Parameter, value: str | None) -> float | None:
    try:
        return None if value is None else dollars(value)
    except ValueError as error:
        raise click.BadParameter(f"it {error}.") from None


def _flag(name: str, meaning: str) -> Callable[[Any], Any]:
    return click.option(name, is_flag=True, help=meaning)


@verb
@click.argument("stdin", required=False, metavar="[-]", type=click.Choice(["-"]))
@click.option("--prompt", metavar="TEXT", help="What to do.")
@click.option("--prompt-file", metavar="FILE", multiple=True, help="The same, from files.")
@click.option("--focus-phase", metavar="N", multiple=True, help="Do only these phases of the plan.")
@_flag("--each", "Make a task of each of those phases, or else of each of those files.")
@click.option("--task", metavar="TEXT", multiple=True, help="One of several tasks.")
@click.option("--task-file", metavar="FILE", multiple=True, help="Tasks, one a line.")
@click.option("--after", metavar="TASK", multiple=True, help="Wait for this earlier task.")
@_flag("--chain", "Have each task wait for the one before it.")
@_flag("--land", "Test each result in a box, repair it if need be, and land it.")
@click.option("--test", metavar="CMD", help="What must pass with --land; by default land.test.")
@click.option(
    "--repair", type=click.IntRange(0, 20), metavar="N", help="Repairs for each task; by default 2."
)
@click.option("--history", type=click.IntRange(0), metavar="N", help="Give the box N commits.")
@click.option("--agent", type=click.Choice(settings.AGENTS), help="By default claude.")
@click.option("--model", metavar="NAME", help="The agent's model.")
@click.option("--command", metavar="SH", help="Any other agent; it gets the prompt on stdin.")
@click.option("--template", metavar="NAME", help="Set the box up; see `pcc-sandbox templates`.")
@_flag("--dry-run", "Make the round trip with no agent.")
@click.option("--timeout", type=DURATION, help="How long the agent may work; by default 1h.")
@_flag("--detach", "Print the tasks at once, and leave them to run.")
@click.option("--name", help="Of the task and its workspace.")
@click.option("--base", metavar="REF", help="Where the workspace starts.")
@click.option("--target", metavar="BRANCH", help="Where it will land.")
@click.option("--provider", metavar="NAME", help="Where boxes come from, or auto; A,B take turns.")
@click.option("--pool", metavar="NAME", help="Take a box labelled pool=NAME, if one is waiting.")
@click.option("--max-concurrent", type=click.IntRange(1), metavar="N", help="By default 3.")
@_flag("--fail-fast", "Stop the others when one does not succeed.")
@click.option("--budget", metavar="USD", callback=_dollars, help="What each task may cost.")
@_flag("--estimate", "Say what it is likely to cost and in what order, and start nothing.")
@click.option("--git-user", metavar="NAME", help="Commit under this name.")
@click.option("--git-email", metavar="EMAIL", help="Commit under this address.")
@click.option("--ssh-key", metavar="FILE", help="Give git in the box this private key.")
@_flag("--npm-token", "Give npm in the box your token.")
@click.option("--npm-registry", metavar="URL", help="The same, for this registry.")
@_flag("--github-token", "Give git and gh in the box your GitHub token.")
@click.option("--secret", metavar="NAME", multiple=True, help="Give the agent this variable.")
@click.option("--duration", type=DURATION, help="How long the work is likely to take.")
@_flag("--gpu", "The box must have a GPU.")
@click.option(
    "--compliance",
    metavar="[STANDARD]",
    is_flag=False,
    flag_value="any",
    help="The provider must meet this, or any, standard.",
)
@_flag("--edge", "The box must run at the edge.")
@_flag("--no-network", "Give the box no network.")
@click.option("--allow-host", metavar="HOST", multiple=True, help="Let the box reach HOST too.")
@_flag("--keep-prompt", "Keep the prompt, for a repair, until the work lands or is discarded.")
def run(caller: Caller, **flags: Any) -> Answer:
    """Have an agent work on a prompt in a box, and commit the result on a branch of its own.

    With no prompt it is PLAN.md, else .apm/Implementation_Plan.md. `-` reads tasks from stdin.

    Example: pcc-task run --task 'Add login' --task 'Add search' --land --test 'just test'
    """
    spec, prompts = run_flags.spec_of(caller, flags), run_flags.prompts_of(caller, flags)
    order = ordering.resolve(caller.db.require(tasks.SCHEMA), caller.repo.key, prompts)
    budget = budgets.task_budget(caller.config) if flags["budget"] is None else flags["budget"]
    counts = Counter(p.provider for p in prompts) or {run_flags.providers(flags["provider"])[0]: 0}
    task = submission.blank(caller, spec, budget)
    by_provider = dict.fromkeys(counts, task)
    if (budgets.limits(caller.config) and budget is None) or flags["estimate"]:
        for asked in counts:
            provider, rate = cost_reports.box_rate(caller, spec.box._replace(provider=asked))
            by_provider[asked] = task._replace(provider=provider, rate=rate)
    if flags["estimate"]:
        names = [p.name or submission.free_name(p.title, set()) for p in prompts]
        rounds = {"order": [[names[index] for index in each] for each in order.rounds]}
        found = [cost_reports.estimate(caller, by_provider[p], spec, n) for p, n in counts.items()]
        found[0] |= rounds
        return Answer(found, view=cost_reports.describe_estimate)
    if not prompts:
        return Answer(empty="There are no tasks to run.")

    secrets = credentials.gather(spec).secrets
    for name in spec.access.secrets:
        if len(os.environ[name].strip()) < masking.SHORTEST:
            log.say(f"{name} is too short to be told from other text, so it will not be masked.")
    early_checks.run(caller, spec, list(counts), has_order=any(order.after))
    specs.forget_finished(caller.db, caller.repo.key)
    made = submission.submit(caller, prompts, order, spec, by_provider, masking.Secrets(secrets))
    runners = watching.Runners()
    runners.ensure(made[0])
    try:
        carried = {path for p in prompts for path in p.carried}
        submission.warn_of_what_stays(caller, carried, flags["task_file"])
    except KeyboardInterrupt:
        watching.interrupt(caller.db, made[0].batch)
    if flags["detach"]:
        return Answer(map(tasks.record, made), view=watching.describe)
    return watching.follow(caller.db, made, runners=runners)
