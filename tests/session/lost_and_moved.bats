load ../support/world

in_workspace() { pcc-session run --worktree --name "$1" -- sh -c "$2"; }
listed() { records pcc-session workspaces --all | jq -r '.name + ":" + .state' | sort | xargs; }

@test "a moved workspace keeps its live session, and is never restored over" {
  start_agent live --worktree
  in_workspace parked 'echo x >file'
  git worktree move "$REPO-worktrees/live" "$T/live"
  git worktree move "$REPO-worktrees/parked" "$T/parked"
  run -2 pcc-session restore parked
  has "$output" "it is at $T/parked"
  run -1 pcc-session discard live
  same "$(pcc-session show live --field path)" "$T/live"
  mv "$T/parked" "$T/by-hand"
  same "$(pcc-session diff -C "$T/by-hand" parked --field path)" file
  has "$(git worktree list)" "$T/by-hand"
}

@test "a moved repository keeps its workspaces and saved work, and a copy takes none" {
  make_repo "$T/old/shop"
  start_agent first
  in_workspace open 'echo open >file'
  in_workspace gone 'echo gone >file'
  pcc-session discard gone
  cp -R "$REPO" "$T/copy"
  same "$(pcc-session workspaces --all -C "$T/copy"; pcc-session rebuild -C "$T/copy")" ""

  mv "$T/old" "$T/new" && cd "$T/new/shop"
  same "$(listed)" "gone:discarded open:parked"
  same "$(pcc-session show first --field path)" "$T/new/shop"
  same "$(git -C "$T/new/shop-worktrees/open" status --porcelain)" "?? file"
  same "$(pcc-session restore gone --field path)" "$T/new/shop-worktrees/gone"

  mv "$T/new/shop" "$T/new/renamed" && cd "$T/new/renamed"
  same "$(pcc-session resume gone -- sh -c 'cat file; git branch --show-current' | xargs)" "gone gone"
}

@test "rebuild finds the workspaces, saved work and agents of a deleted store" {
  commit .gitignore '*.db'
  git branch release
  pcc-session run --name open --base release -- sh -c 'echo open >file'
  in_workspace gone 'echo gone >file; echo rows >local.db'
  pcc-session discard gone
  pcc-session create task
  git worktree add -q "$T/theirs"
  pcc-session run --worktree --name live -- sleep 600 >/dev/null 2>&1 3>&- &
  eventually sh -c 'ps -o args= -p "$(pcc-session show live --field pid)" | grep -q ^sleep'
  pcc-session show live --field pid >"$T/pids/live"
  id=$(pcc-session show live --field id)
  rm "$PCC_HOME"/state.db*

  same "$(records pcc-session rebuild --dry-run | wc -l | xargs)" 5
  same "$(records pcc-session rebuild | wc -l | xargs)" 5
  pcc-session cleanup
  same "$(listed)" "gone:discarded live:active open:parked task:parked"
  same "$(pcc-session rebuild)" ""
  same "$(pcc-session show live --field id)" "$id"
  run -1 pcc-session discard live
  same "$(pcc-session workspaces | jq -r 'select(.target == "release" or .hold) | .name' | sort | xargs)" "open task"
  cd "$(pcc-session restore gone --field path)"
  same "$(cat file local.db | xargs)" "gone rows"
  kill_agent live
  wait
  rm "$PCC_HOME"/state.db*
  run pcc-session workspaces
  has "$output" "open, task. Run \`pcc session rebuild\`"
}
