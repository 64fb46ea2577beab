#!/usr/bin/env bats
# The command lines of parallel-cc 1.0 to 1.5, as people have them in their scripts.

load ../support/world

setup() {
  make_world
  needs bwrap
  export ANTHROPIC_API_KEY=dummy PCC_NATIVE_ISOLATION=bubblewrap
  export DOCKER_HOST=unix://$T/no-docker
  unset SANDBOX_PROVIDER
  # These lines are about flags. The real Claude Code has a test of its own.
  cat >"$T/bin/claude" <<'END'
#!/bin/sh
cat >heard.txt
if grep -q Quick heard.txt; then echo waiting && sleep 600; fi
END
  chmod +x "$T/bin/claude"
}

teardown() { pcc-sandbox list | pcc-sandbox kill - >/dev/null; }

heard() { cat "$(jq -r .path <<<"$1")/heard.txt"; }
is_waiting() { grep -qs waiting "$PCC_HOME"/tasks/*/log.jsonl; }

@test "sandbox-run takes a prompt, a plan, a provider or a dry run" {
  commit PLAN.md 'The plan'
  commit .apm/Implementation_Plan.md 'The other plan'
  run_one() { records parallel-cc sandbox-run "$@"; }

  same "$(heard "$(run_one --repo . --prompt "Execute PLAN.md with TDD approach")")" \
    "Execute PLAN.md with TDD approach"
  same "$(run_one --repo . --prompt "Implement feature X" | jq -r .branch)" implement-feature-x
  same "$(heard "$(run_one --repo . --prompt-file PLAN.md)")" "The plan"
  has "$(heard "$(run_one --repo . --prompt-file .apm/Implementation_Plan.md)")" "The other plan"
  same "$(run_one --provider native --repo . --prompt "task" | jq -r .provider)" native
  same "$(run_one --dry-run --repo . | jq -c '[.status, .commit]')" '["succeeded",null]'
}

@test "sandbox-run takes a template, and with no prompt follows the plan" {
  commit PLAN.md 'The plan'
  # The built-in template of this name fetches packages, and has a test of its own.
  export PCC_SANDBOX_REGISTRIES=false
  mkdir -p ~/.config/pcc/templates
  echo "postSetup = 'echo set up >~/made'" >~/.config/pcc/templates/node-20-typescript.toml
  printf '#!/bin/sh\ncat - ~/made >heard.txt\n' >"$T/bin/claude"
  same "$(heard "$(records parallel-cc sandbox-run --repo . --template node-20-typescript)")" \
    $'The plan\nset up'
}

@test "a running task is listed, read, downloaded and killed" {
  export SANDBOX_PROVIDER=native
  parallel-cc sandbox-run --repo . --prompt "Quick fix" >"$T/ended.json" 3>&- &
  eventually is_waiting
  id=$(records parallel-cc status --sandbox-only | jq -r 'select(.status == "running").id')

  has "$(records parallel-cc sandbox-logs --session-id "$id" | jq -r .text)" waiting
  records parallel-cc sandbox-download --session-id "$id" --output ./results
  same "$(cat results/heard.txt)" "Quick fix"
  same "$(pcc-task show "$id" --field status)" running

  killed=$(records parallel-cc sandbox-kill --session-id "$id")
  same "$(jq -r .status <<<"$killed") $(heard "$killed")" "killed Quick fix"
  wait $! || [ $? = 1 ]
  has "$(parallel-cc sandbox-logs --session-id "$id" --lines 1 --field text)" "Cost: "
}

@test "sandbox-run takes an identity and a key" {
  needs ssh-keygen
  mkdir ~/.ssh && ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
  task=$(records parallel-cc sandbox-run --repo . --prompt "Task" \
    --git-user "Your Name" \
    --git-email "your@email.com" \
    --ssh-key ~/.ssh/id_ed25519)
  same "$(git log -1 --format='%an <%ae>' "$(jq -r .commit <<<"$task")")" "Your Name <your@email.com>"
}

@test "sandbox-run-multi runs each task, and budget status has the totals" {
  ended=$(records parallel-cc sandbox-run-multi --repo . \
    --task "Implement auth module" \
    --task "Add unit tests" \
    --task "Update documentation")
  same "$(jq -r .branch <<<"$ended" | sort | xargs)" \
    "add-unit-tests implement-auth-module update-documentation"
  same "$(records parallel-cc budget status | jq -r .period | xargs)" "day month"
}

@test "a provider that cannot be used is named, and nothing is left behind" {
  run -3 parallel-cc sandbox-run --provider docker --repo . --prompt "Run tests"
  has "$output" "docker:"

  unset E2B_API_KEY
  commit .parallel-cc.json '{ "defaultProvider": "e2b" }'
  parallel-cc trust
  run -3 parallel-cc sandbox-run --repo . --prompt "Long task"
  has "$output" "E2B_API_KEY is not set"
  rm .parallel-cc.json
  run -3 env SANDBOX_PROVIDER=e2b parallel-cc sandbox-run --repo . --prompt "task"
  has "$output" "E2B_API_KEY is not set"
  same "$(git branch --format='%(refname:short)')" main
}
