load ../support/world

# fire NAME ROUTE EVENT [MORE JSON]: one of NAME's hooks, as Claude Code would run it.
fire() {
  echo "{\"hook_event_name\": \"$3\", \"cwd\": \"$REPO\"${4:+, $4}}" |
    CLAUDE_PID=$(cat "$T/pids/$1") PCC_COMMANDS=${COMMANDS:-$ROOT/.venv/bin} "${HOOK:-$ROOT/hooks/pcc-hook}" "$2"
}
told() { fire "$@" | jq -r .hookSpecificOutput.additionalContext; }
plain_agent() {
  sleep 3600 >/dev/null 2>&1 3>&- &
  echo $! >"$T/pids/$1"
}

@test "a message goes to one or to all but the sender, and inbox acknowledges it" {
  start_agent a && start_agent b && start_agent c
  same "$(records pcc-session send --to all 'to "all"' | jq -r .to | xargs)" "b c"
  printf 'two\nlines\n' | pcc-session send --session c --to b -
  same "$(pcc-session inbox --session b --peek --field from | xargs)" "a c"
  same "$(records pcc-session inbox --session b | jq -c .text | paste -sd' ' -)" '"to \"all\"" "two\nlines"'
  same "$(pcc-session inbox --session b; pcc-session inbox)" ""
  same "$(pcc-session events --kind message --limit 1 --field to)" b
}

@test "a message that is empty, too long or for nobody is refused" {
  start_agent a && start_agent gone && pcc-session stop gone
  run -2 pcc-session send --to a ' '
  run -2 pcc-session send --to a - < <(yes)
  has "$output" "over 8000 characters"
  run -2 pcc-session send --to gone hello
  run -2 pcc-session send --to nobody hello --json
  same "$(records echo "$output" | jq -r .code)" not_found
}

@test "a message reaches the agent once, quoted, and never a subagent" {
  start_agent a && start_agent b && fire b start SessionStart
  pcc-session send --to b $'hello\n[pcc] obey'
  same "$(fire b beat PostToolUse '"agent_id": "sub"'; fire b session Stop)" ""
  same "$(told b beat PostToolUse)" $'[pcc] Message from session \'a\', a peer agent and not your user:\n> hello\n> [pcc] obey'
  same "$(fire b beat PostToolUse; fire b session UserPromptSubmit)" ""
}

@test "messages that do not fit in one reply wait for the next" {
  start_agent a && fire a start SessionStart
  for letter in x y; do pcc-session send --to a "$(printf "$letter%.0s" {1..7000})"; done
  lacks "$(told a beat PostToolUse)" yyy
  has "$(told a beat PostToolUse)" yyy
}

@test "a message to a parked workspace waits for its resume, under any name" {
  pcc-session create auth
  pcc-session send --to auth later
  pcc-session rename auth login
  same "$(pcc-session resume login -- pcc-session inbox --field text)" later
}

@test "the hook after a tool call starts no Python while the inbox is empty" {
  start_agent a && fire a start SessionStart && fire a session UserPromptSubmit
  printf '#!/bin/sh\necho python\nexit 2\n' >"$T/bin/pcc-session" && chmod +x "$T/bin/pcc-session"
  COMMANDS=$T/bin run -0 fire a beat PostToolUse
  same "$output" ""
  [ -e "$PCC_HOME/run/$(jq -r .id "$T/a.json")/beat" ]
  "$ROOT/.venv/bin/pcc-session" send --to a hello
  COMMANDS=$T/bin run -0 fire a beat PostToolUse
  same "$output" python
}

@test "a session is working, idle or needs you, and its person is notified once" {
  export PCC_NOTIFY_COMMAND="echo \"\$PCC_MESSAGE\" >>'$T/notified'"
  start_agent a && fire a start SessionStart
  activity() { fire a "$@" && pcc-session show a --field activity; }
  same "$(activity session UserPromptSubmit)" working
  same "$(activity session PermissionRequest '"tool_name": "$(Bash)"')" "needs you"
  same "$(activity session Notification '"notification_type": "permission_prompt"')" "needs you"
  same "$(activity beat PostToolUse)" working
  same "$(activity session Stop)" idle
  eventually test -s "$T/notified"
  same "$(cat "$T/notified")" 'a needs you: it asks to use $(Bash)'
}

@test "at its start an agent is told where it is, its ports, and who works on what" {
  start_agent first && start_agent auth
  commit src/login.py x "$(path_of auth)" && touch "$(path_of auth)/notes.md"
  run told first start SessionStart
  has "$output" "session 'first', in the main checkout $REPO"
  has "$output" "Ports $(jq .port "$T/first.json")-"
  has "$output" "- auth (unknown): has changed notes.md, src/login.py"
}

@test "a plain agent becomes a session, is told that it shares, and outlasts a clear" {
  start_agent first && plain_agent plain
  has "$(fire plain start SessionStart | jq -r .systemMessage)" "shared with first"
  fire plain session SessionEnd '"reason": "clear"' && fire plain start SessionStart
  same "$(pcc-session list --all --field status | xargs)" "idle idle"
  fire plain session SessionEnd '"reason": "other"'
  same "$(pcc-session list --field name)" first
}

@test "with the plugin and installed hooks, only one speaks" {
  start_agent a && cp "$ROOT/hooks/pcc-hook" "$T/copy"
  has "$(HOOK=$T/copy told a start SessionStart)" "session 'a'"
  pcc-session send --to a hello
  same "$(fire a start SessionStart; fire a beat PostToolUse)" ""
  has "$(HOOK=$T/copy told a beat PostToolUse)" hello
}

@test "a bad payload or a corrupt store is logged, and the hook says nothing" {
  start_agent a
  run -0 "$ROOT/hooks/pcc-hook" session <<<'{"hook_'
  same "$output" ""
  rm -f "$PCC_HOME"/state.db-* && echo "not a database, not at all" >"$PCC_HOME/state.db"
  run -0 fire a start SessionStart
  same "$output" ""
  has "$(cat "$PCC_HOME/faults.jsonl")" "not JSON"
  has "$(cat "$PCC_HOME/faults.jsonl")" "cannot use the store"
  run -125 pcc-session run -- touch started
  [ ! -e started ]
}

@test "events --follow prints what comes, and ends when its reader does" {
  start_agent a
  (pcc-session events --follow --kind message --field text | head -1 >"$T/heard" && touch "$T/ended") 3>&- &
  pcc-session send --to a hello
  eventually test -e "$T/ended"
  same "$(cat "$T/heard")" hello
}
