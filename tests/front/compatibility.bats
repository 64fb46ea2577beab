#!/usr/bin/env bats
# Command lines that people's scripts and notes already hold. Each must work as it is written.
load ../support/world

installed() { parallel-cc install --status | jq -r 'select(.state == "installed") | .piece' | xargs; }

@test "install --hooks, for the user or for the repository" {
  parallel-cc install --hooks
  jq -e .hooks.PostToolUse ~/.claude/settings.json
  parallel-cc install --hooks --global
  [ ! -e .claude ]
  parallel-cc install --hooks --local
  cmp ~/.claude/settings.json .claude/settings.json
}

@test "install --alias, --all, --interactive and --status" {
  export SHELL=/bin/bash
  parallel-cc install --alias
  same "$(installed)" alias
  parallel-cc install --alias --uninstall
  [ ! -e ~/.bashrc ]
  parallel-cc install --hooks --global --alias
  same "$(installed)" 'hooks alias'
  parallel-cc install --all
  same "$(installed)" 'hooks mcp alias'
  run -2 parallel-cc install --interactive </dev/null
  has "$output" 'no terminal'
}

@test "start, list, status, stop and cleanup" {
  parallel-cc start >"$T/started"
  same "$(jq .pid "$T/started")" "$BASHPID"
  start_agent second
  same "$(records parallel-cc list | jq -s length)" 2
  same "$(records parallel-cc status | jq -r .type | xargs)" 'session session workspace'
  records parallel-cc stop
  kill_agent second
  has "$(parallel-cc cleanup --dry-run)" '"name":"second"'
  [ -d "$(path_of second)" ]
  has "$(records parallel-cc cleanup)" '"name":"second"'
  [ ! -e "$(path_of second)" ]
  same "$(parallel-cc -C "$REPO" list)" ''
}

@test "stop ends the shell's own session, not the one in whose checkout it stands" {
  start_agent first
  parallel-cc start --name mine
  parallel-cc stop
  same "$(parallel-cc list --field name)" first
}

@test "claude-parallel --name, and the worktree template" {
  # shellcheck disable=SC2016
  printf '#!/bin/sh\necho "npm $*" >>built\n' >"$T/bin/npm"
  printf '#!/bin/sh\ncat built .env.local .claude/settings.json\nparallel-cc status --table\n' \
    >"$T/bin/claude"
  chmod +x "$T"/bin/*
  mkdir .claude
  echo SECRET=1 >.env.local
  echo '{"mine": 1}' >.claude/settings.json
  parallel-cc config set worktree.postCreate "npm install && npm run build"
  parallel-cc config set worktree.copyFiles ".env.local,.claude/settings.json"
  start_agent first
  run -0 claude-parallel --name "backend-auth"
  has "$output" $'npm install\nnpm run build\nSECRET=1\n{"mine": 1}'
  has "$output" '  backend-auth  '
}

@test "watch-merges and merge-status" {
  git switch -qc feature
  commit feature.txt new
  git switch -q main
  pcc-merge-watch subscribe feature
  same "$(records parallel-cc merge-status --subscriptions | jq -r .branch)" feature
  same "$(parallel-cc watch-merges --once)" ''
  run -1 parallel-cc merge-status feature
  git merge -q --no-ff -m Merge feature

  parallel-cc watch-merges >"$T/seen" 3>&- &
  echo $! >"$T/pids/watch"
  disown
  eventually grep -q '"branch":"feature"' "$T/seen"
  same "$(records parallel-cc merge-status | jq -r .how)" merge
}

@test "mcp-serve" {
  ask() {
    jq -nc '{jsonrpc: "2.0", id: 1, method: "initialize", params: {protocolVersion: "2025-06-18",
      capabilities: {}, clientInfo: {name: "test", version: "1"}}}'
    eventually test -s "$T/answer"
  }
  ask | parallel-cc mcp-serve >"$T/answer"
  jq -e .result.capabilities.tools "$T/answer"
}
