load ../support/world

# A program named claude that only says where and how it was started.
setup() {
  make_world
  printf '#!/bin/sh\npwd\necho "$*" | sed "s|--plugin-dir [^ ]*|PLUGIN|"\necho "[$PARALLEL_CC_SESSION_ID]"\n' >"$T/bin/claude"
  chmod +x "$T/bin/claude"
}

@test "claude-parallel takes its own flags and hands the rest over" {
  start_agent first
  run --separate-stderr claude-parallel --model mcp --name "backend-auth" -p -- --name x
  same "${lines[0]}" "$REPO-worktrees/backend-auth"
  same "${lines[1]}" "PLUGIN --model mcp -p -- --name x"
}

@test "the line that Claude Code prints for resuming loads the plugin once" {
  run claude-parallel --plugin-dir "$ROOT/hooks" --resume 02bfcba1
  same "${lines[1]}" "PLUGIN --resume 02bfcba1"
}

@test "calls that are no session just run" {
  start_agent first
  for call in --version -h "mcp add --name x" "--debug-file f doctor" "--verbose plugin list"; do
    # shellcheck disable=SC2086
    run claude-parallel $call
    same "$output" "$REPO"$'\n'"$call"$'\n[]'
  done
}

@test "Claude's own -w gets no second worktree" {
  start_agent first
  run claude-parallel -w mine
  same "$output" "$REPO"$'\nPLUGIN -w mine\n[]'
}

@test "it never finds itself as claude" {
  mkdir "$T/link" "$T/shim"
  ln -s "$ROOT/.venv/bin/claude-parallel" "$T/link/claude"
  printf '#!/bin/sh\nexec claude-parallel "$@"\n' >"$T/shim/claude"
  chmod +x "$T/shim/claude"
  PATH=$T/link:$T/shim:$PATH run -0 claude hello
  same "${lines[1]}" "PLUGIN hello"
  same "$(pcc-session list --all | wc -l | tr -d ' ')" 1
}

@test "--continue goes back to the workspace of the last session, though it was removed" {
  start_agent first
  claude-parallel --name auth
  [ ! -e "$REPO-worktrees/auth" ]
  run --separate-stderr claude-parallel -pc more
  same "${lines[0]} ${lines[1]}" "$REPO-worktrees/auth PLUGIN -pc more"
}

@test "--continue says who holds the checkout" {
  claude-parallel
  start_agent holder
  run -125 claude-parallel --continue
  has "$output" "held by holder"
}
