"""From the flags of `run` to the prompts, and to the request that they share."""

import os
from itertools import cycle
from typing import Any

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.settings.shared import BOX_SETUP, PROVIDERS
from pcc_task import agents, settings
from pcc_task.box import credentials, templates
from pcc_task.planning import ordering, plans, submission, task_lists
from pcc_task.planning.plans import Prompt
from pcc_task.state.spec import Access, BoxNeeds, Spec

Flags = dict[str, Any]
_REPAIRS = 2


def prompts_of(caller: Caller, flags: Flags) -> list[Prompt]:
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
            prompts += task_lists.listed(
                path if path == "-" else os.path.join(caller.directory, path)
            )
    if (name := flags["name"]) is not None:
        names = [name] if len(prompts) == 1 else [f"{name}-{n + 1}" for n in range(len(prompts))]
        prompts = [p._replace(name=p.name or own) for p, own in zip(prompts, names, strict=True)]
    for prompt in prompts:
        if prompt.name is not None:
            submission.checked_name(prompt.name)
    after = tuple(word.strip() for words in flags["after"] for word in words.split(","))
    prompts = [prompt._replace(after=prompt.after + after) for prompt in prompts]
    return _spread(ordering.chained(prompts) if flags["chain"] else prompts, flags["provider"])


def providers(given: str | None) -> list[str | None]:
    names = [name.strip() for name in (given or "").split(",") if name.strip()]
    # One wrong name among several would fail only some of the tasks, after others had started.
    if names[1:] and (unknown := set(names) - {"auto", *PROVIDERS}):
        raise UsageError(f"there is no provider {min(unknown)!r}. See `pcc sandbox providers`.")
    return [*names] or [None]


def _spread(prompts: list[Prompt], given: str | None) -> list[Prompt]:
    turns = zip(prompts, cycle(providers(given)))
    return [prompt._replace(provider=turn or prompt.provider) for prompt, turn in turns]


def spec_of(caller: Caller, flags: Flags) -> Spec:
    config, top = caller.config, caller.checkout.path
    if flags["command"] is not None and (flags["agent"] or flags["model"]):
        raise UsageError("--command excludes --agent and --model. Give one or the other.")
    if flags["command"] is not None and not flags["command"].strip():
        raise UsageError("--command is empty. Give the shell command that runs your agent.")
    if flags["pool"] and any(flags[name] for name in ("template", "gpu", "edge", "compliance")):
        raise UsageError(
            "a box from --pool is taken as it is. Drop --template, --gpu, --edge and --compliance."
        )
    if not flags["land"] and (flags["test"] is not None or flags["repair"] is not None):
        raise UsageError("--test and --repair are for --land. Add it, or drop them.")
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
        base=flags["base"],
        land=flags["land"],
        test=flags["test"],
        repairs=(_REPAIRS if flags["repair"] is None else flags["repair"]) if flags["land"] else 0,
        history=flags["history"] or 0,
        setup=None if flags["pool"] else config.get(BOX_SETUP),
    )
