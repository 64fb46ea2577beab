import os
from collections import Counter
from collections.abc import Callable
from itertools import cycle
from typing import Any

import click

from pcc_common.caller import Caller
from pcc_common.cli import DURATION, Answer, verb
from pcc_common.errors import UsageError
from pcc_common.settings import dollars
from pcc_common.settings.shared import PROVIDERS
from pcc_common.system import log
from pcc_task import agents, masking, settings
from pcc_task.box import credentials, templates
from pcc_task.planning import cost_reports, plans, submission
from pcc_task.planning.plans import Prompt
from pcc_task.progress import watching
from pcc_task.state import budgets, tasks
from pcc_task.state.spec import Access, BoxNeeds, Spec

Flags = dict[str, Any]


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
@_flag("--estimate", "Say what it is likely to cost, and start nothing.")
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

    Example: pcc-task run --task 'Add login' --task 'Add search' | pcc-merge land -
    """
    spec = _spec(caller, flags)
    prompts = _spread(_prompts(caller, flags), flags["provider"])
    budget = budgets.task_budget(caller.config) if flags["budget"] is None else flags["budget"]
    counts = Counter(prompt.provider for prompt in prompts) or {_providers(flags["provider"])[0]: 0}
    task = submission.blank(caller, spec, budget)
    by_provider = dict.fromkeys(counts, task)
    if (budgets.limits(caller.config) and budget is None) or flags["estimate"]:
        for asked in counts:
            provider, rate = cost_reports.box_rate(caller, spec.box._replace(provider=asked))
            by_provider[asked] = task._replace(provider=provider, rate=rate)
    if flags["estimate"]:
        found = [cost_reports.estimate(caller, by_provider[p], spec, counts[p]) for p in counts]
        return Answer(found, view=cost_reports.describe_estimate)
    if not prompts:
        return Answer(empty="There are no tasks to run.")

    secrets = credentials.gather(spec).secrets
    for name in spec.access.secrets:
        if len(os.environ[name].strip()) < masking.SHORTEST:
            log.say(f"{name} is too short to be told from other text, so it will not be masked.")
    made = submission.submit(caller, prompts, spec, by_provider, masking.Secrets(secrets))
    runners = watching.Runners()
    runners.ensure(made[0])
    try:
        submission.warn_of_what_stays(caller, {path for p in prompts for path in p.carried})
    except KeyboardInterrupt:
        watching.interrupt(caller.db, made[0].batch)
    if flags["detach"]:
        return Answer(map(tasks.record, made), view=watching.describe)
    return watching.follow(caller.db, made, runners=runners)


def _prompts(caller: Caller, flags: Flags) -> list[Prompt]:
    lists = [*flags["task_file"], *filter(None, [flags["stdin"]])]
    single = (flags["prompt"], flags["prompt_file"], ",".join(flags["focus_phase"]) or None)
    if flags["each"] and not (lists or flags["task"]):
        prompts = plans.apart(*single, caller.directory, caller.checkout.path)
    elif not (lists or flags["task"]):
        text = "Dry run" if flags["dry_run"] and single == (None, (), None) else flags["prompt"]
        prompts = [plans.single(text, *single[1:], caller.directory, caller.checkout.path)]
    elif single != (None, (), None):
        raise UsageError(
            "--prompt, --prompt-file and --focus-phase are for one task. Use --task for each."
        )
    else:
        prompts = [plans.single(text, (), None, "", "") for text in flags["task"]]
        for path in lists:
            prompts += plans.listed(path if path == "-" else os.path.join(caller.directory, path))
    if (name := flags["name"]) is not None:
        names = [name] if len(prompts) == 1 else [f"{name}-{n + 1}" for n in range(len(prompts))]
        prompts = [p._replace(name=p.name or own) for p, own in zip(prompts, names, strict=True)]
    for prompt in prompts:
        if prompt.name is not None:
            submission.checked_name(prompt.name)
    return prompts


def _providers(given: str | None) -> list[str | None]:
    names = [name.strip() for name in (given or "").split(",") if name.strip()]
    # One wrong name among several would fail only some of the tasks, after others had started.
    if names[1:] and (unknown := set(names) - {"auto", *PROVIDERS}):
        raise UsageError(f"there is no provider {min(unknown)!r}. See `pcc-sandbox providers`.")
    return [*names] or [None]


def _spread(prompts: list[Prompt], providers: str | None) -> list[Prompt]:
    turns = zip(prompts, cycle(_providers(providers)))
    return [prompt._replace(provider=turn or prompt.provider) for prompt, turn in turns]


def _spec(caller: Caller, flags: Flags) -> Spec:
    config, top = caller.config, caller.checkout.path
    if flags["command"] is not None and (flags["agent"] or flags["model"]):
        raise UsageError("--command excludes --agent and --model. Give one or the other.")
    if flags["command"] is not None and not flags["command"].strip():
        raise UsageError("--command is empty. Give the shell command that runs your agent.")
    if flags["pool"] and any(flags[name] for name in ("template", "gpu", "edge", "compliance")):
        raise UsageError(
            "a box from --pool is taken as it is. Drop --template, --gpu, --edge and --compliance."
        )
    if (timeout := flags["timeout"]) is None:
        timeout = max(config.get(settings.TIMEOUT), flags["duration"] or 0)
    if timeout <= 0:
        raise UsageError("the timeout must be more than 0. Give one such as 30m.")
    agent = agents.COMMAND if flags["command"] else flags["agent"] or config.get(settings.AGENT)
    key, wants_npm = flags["ssh_key"], flags["npm_token"] or flags["npm_registry"]
    granted = Access(
        *credentials.identity(top, flags["git_user"], flags["git_email"]),
        ssh_key=key and os.path.join(caller.directory, os.path.expanduser(key)),
        npm_registry=credentials.npm_registry(flags["npm_registry"]) if wants_npm else None,
        github=flags["github_token"],
        secrets=credentials.checked_names(flags["secret"]),
    )
    return Spec(
        prompt="",
        agent=agents.NONE if flags["dry_run"] else agent,
        timeout=timeout,
        checkout=top,
        access=granted,
        command=None if flags["dry_run"] else flags["command"],
        model=flags["model"],
        workspace_flags=submission.workspace_flags(caller, flags["base"], flags["target"]),
        box=BoxNeeds(
            duration=flags["duration"],
            gpu=flags["gpu"],
            compliance=flags["compliance"],
            edge=flags["edge"],
            no_network=flags["no_network"],
            allow_hosts=flags["allow_host"],
        ),
        keep_prompt=flags["keep_prompt"],
        max_concurrent=flags["max_concurrent"] or config.get(settings.MAX_CONCURRENT),
        fail_fast=flags["fail_fast"],
        template=templates.checked(flags["template"], top),
        pool=flags["pool"],
    )
